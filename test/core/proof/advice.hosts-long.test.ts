import { expect, it } from 'vitest';
import { BUSYBOX, SITE_NEEDS, TOPOLOGY, useSite } from '../../support/hosts/index.ts';
import { describeWith } from '../../support/requirements.ts';

const DEPLOYMENTS = `{{- range $name, $app := .Values }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  replicas: {{ $app.replicaCount }}
  strategy: {type: Recreate}
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata: {labels: {app: {{ $name }}}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: ${BUSYBOX}
          command: [sh, -c, {{ quote $app.script }}]
          resources: {{ toJson $app.resources }}
{{- end }}
`;

const VALUES = {
  // dd holds its 40 MiB for as long as nothing reads them.
  full: {
    replicaCount: 1,
    script: 'dd if=/dev/zero bs=40M count=1 | sleep 9999',
    resources: { requests: { cpu: '10m', memory: '16Mi' }, limits: { memory: '46Mi' } },
  },
  idle: {
    replicaCount: 1,
    script: 'sleep 9999',
    resources: { requests: { cpu: '400m', memory: '512Mi' }, limits: { memory: '512Mi' } },
  },
  busy: {
    replicaCount: 2,
    script: 'while true; do true; done',
    resources: { limits: { cpu: '50m', memory: '16Mi' } },
  },
};

const STEPS = {
  apps: { chart: { path: 'charts/apps', namespace: 'apps', values: VALUES } },
  wait: { needs: ['apps'], playbook: 'playbooks/wait.yaml' },
};

describeWith([...SITE_NEEDS, 'helm'], 'advise, on what real kubelets measured', () => {
  const operator = useSite('cp1');

  async function running(name: string) {
    const { spec } = JSON.parse(
      await operator.kubectl('get', 'deploy', name, '-n=apps', '-o=json'),
    );
    return { replicas: spec.replicas, ...spec.template.spec.containers[0].resources };
  }

  it('proposes a diff that up installs', async () => {
    operator.commit({
      'cadastre.yaml': JSON.stringify({ steps: STEPS }),
      'charts/apps/Chart.yaml': '{apiVersion: v2, name: apps, version: 1.0.0}',
      'charts/apps/templates/apps.yaml': DEPLOYMENTS,
      'playbooks/wait.yaml':
        '- {hosts: control_host, gather_facts: false, tasks: [{wait_for: {timeout: 75}}]}\n',
    });
    await operator.declare({ cp1: ['control', 'worker'] }, { layers: ['apps', 'wait'] });
    for (let run = 0; run < 3; run++) await operator.up();

    const { diff, layers } = await operator.json('advise', TOPOLOGY);
    const full = layers.evidence.find(({ workload }) => workload === 'full');
    expect(full.ram_peak_mib).toBeGreaterThanOrEqual(40);
    await operator.run('git', ['apply'], { input: diff, reject: true });
    await operator.up('--only', 'apps');

    expect(await running('full')).toMatchObject({
      requests: { memory: '64Mi' },
      limits: { memory: '128Mi' },
    });
    expect(await running('idle')).toEqual({
      replicas: 1,
      requests: { cpu: '200m', memory: '256Mi' },
      limits: { memory: '512Mi' },
    });
    expect((await running('busy')).replicas).toBeGreaterThan(2);
  });
});
