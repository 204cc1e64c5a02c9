import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openCheckout } from '../../../core/model/repository/select.ts';
import { scalable } from '../../../core/model/steps/layers/component.ts';
import { wantedSettings } from '../../../core/proof/metrics/container-sizing.ts';
import type { RunRecord } from '../../../core/runs/record.ts';
import { revisionOf } from '../../../core/runs/revision.ts';
import type { ContainerUsage } from '../../../core/systems/kubernetes/container-usage.ts';
import { FILE, PROD, proof, recordFiles, run } from '../../action/pipelines/site.ts';
import { workspace } from '../../support/workspace.ts';

const GITOPS = `${PROD}layers: [gitops] # ours\n`;
const CEPH = `layers: [ceph]
storage: {backend: ceph}
exposition: {mode: nodeport}
nodes:
  - {name: cp1, roles: [control, worker, storage], disks: [sdb, sdc]}
`;
const SERVER = { namespace: 'argocd', workload: 'argocd-server', container: 'server' };
const WEB = { namespace: 'shop', workload: 'web', container: 'app' };
const OWN = {
  [FILE]: `${PROD}layers: [web]\n`,
  'charts/web/Chart.yaml': 'name: web\n',
  'cadastre.yaml': `steps:
  web:
    chart:
      path: charts/web
      namespace: shop
      values: {front: {replicaCount: 2, resources: {limits: {cpu: 0.2, memory: 0.25Gi}}}}
`,
};
const WEB_GIVEN = {
  cpu_request_m: 200,
  cpu_limit_m: 200,
  ram_request_mib: 256,
  ram_limit_mib: 256,
};

function measured(containers: Partial<ContainerUsage>[], record = run): RunRecord {
  const idle = { replicas: 1, samples: 12, cpu_mean_m: 5, ram_peak_mib: 100 };
  const usage = { cpu_core_s: 1, ram_peak_mib: 1, ram_mean_mib: 1, nodes: {} };
  return record({
    usage: { ...usage, containers: containers.map((each) => ({ ...idle, ...each })) },
  });
}

function thrice(containers: Partial<ContainerUsage>[], record = run) {
  return recordFiles(...[1, 2, 3].map(() => measured(containers, record)));
}

async function proposed(files: Record<string, string>): Promise<string[]> {
  const { layers } = await workspace(files).json('advise');
  return layers.proposals.map(
    ({ path, setting, from, to }) =>
      `${path?.slice(2).join('.') ?? `by hand ${setting}`} ${from} ${to}`,
  );
}

function osd(id: number, ram_peak_mib: number, more = {}) {
  const given = { cpu_request_m: 1000, ram_request_mib: 4096, ram_limit_mib: 4096 };
  const names = { namespace: 'rook-ceph', workload: `rook-ceph-osd-${id}`, container: 'osd' };
  return { ...names, ...given, cpu_mean_m: 500, ram_peak_mib, ...more };
}

describe('advise, for the layers', () => {
  it('proposes requests and a limit as a diff that applies, and waits to measure them', async () => {
    const sidecar = { ...SERVER, container: 'sidecar' };
    const site = workspace({ [FILE]: GITOPS, ...thrice([{ ...SERVER, cpu_mean_m: 40 }, sidecar]) });
    const { stdout } = await site.cadastre('advise');
    expect(stdout).toContain(
      'argocd/argocd-server (server) peaked at 100 MiB over 3 runs with 1 replica, and averaged up to 40m',
    );
    expect(stdout).toContain('Not judged: storage-simple.');
    expect(site.read(FILE)).toBe(GITOPS);

    await site.run('git', ['apply'], { input: (await site.json('advise')).diff, reject: true });
    expect((await site.json('show')).topology.vars.layer_values.argocd.server.resources).toEqual({
      requests: { cpu: '60m', memory: '128Mi' },
      limits: { memory: '256Mi' },
    });
    expect(await site.json('advise')).toMatchObject({ verdict: 'insufficient', diff: '' });
  });

  it.each([
    ['idle', [osd(0, 600), osd(1, 900)], '4Gi 2Gi'],
    ['one that was killed', [osd(0, 600), osd(1, 900, { oom_killed: true })], '4Gi 6Gi'],
    ['one whose caches are full', [osd(0, 600), osd(1, 3500)], undefined],
  ])("sizes Ceph's OSDs together: %s", async (_, osds, change) => {
    const lines = ['requests', 'limits'].map(
      (part) => `rook-ceph-cluster.cephClusterSpec.resources.osd.${part}.memory ${change}`,
    );
    expect(await proposed({ [FILE]: CEPH, ...thrice(osds) })).toEqual(change ? lines : []);
  });

  it('cuts no value that a container shares which has too few runs, and names that one', async () => {
    const idle = [osd(0, 600)];
    const records = recordFiles(measured(idle), measured(idle), measured([...idle, osd(1, 3500)]));
    expect((await workspace({ [FILE]: CEPH, ...records }).json('advise')).layers).toMatchObject({
      proposals: [],
      unjudged: ['rook-ceph/rook-ceph-osd-1 (osd)'],
    });
  });

  it('forgets a container that the last runs no longer found', async () => {
    const gone = measured([osd(0, 600), osd(1, 900, { oom_killed: true })]);
    const files = { [FILE]: CEPH, ...recordFiles(gone), ...thrice([osd(0, 2500)]) };
    expect(await proposed(files)).toEqual([]);
  });

  it.each([
    ['a sidecar', GITOPS, { container: 'sidecar' }],
    [
      'a container whose values only Ansible can work out',
      `${GITOPS}vars: {layer_values: {argocd: {server: !jinja "{{ server }}"}}}\n`,
      {},
    ],
  ])('does not pass over the kill of %s', async (_, topology, names) => {
    const killed = { ...SERVER, ...WEB_GIVEN, ...names, samples: 2, oom_killed: true };
    expect(await proposed({ [FILE]: topology, ...thrice([killed]) })).toEqual([
      'by hand limits.memory 256Mi 640Mi',
    ]);
  });

  it.each([
    [undefined, []],
    [1024, ['argocd.server.resources.limits.memory null 2560Mi']],
  ])('takes no kill without figures for idleness, with the request %s', async (request, lines) => {
    const killed = { ...SERVER, samples: 0, ram_peak_mib: 0, oom_killed: true };
    const records = recordFiles(measured([{ ...killed, ram_request_mib: request }]));
    expect(await proposed({ [FILE]: GITOPS, ...records })).toEqual(lines);
  });

  it("finds an own chart's values by what the container has, and adds replicas under load", async () => {
    const busy = { ...WEB, ...WEB_GIVEN, replicas: 2, cpu_mean_m: 190, ram_peak_mib: 200 };
    const other = { ...WEB, workload: 'cache', samples: 2 };
    expect(await proposed({ ...OWN, ...thrice([busy, other]) })).toEqual([
      'web.front.replicaCount 2 4',
      'by hand requests.memory null 128Mi',
      'by hand limits.memory null 256Mi',
    ]);
  });

  it.each([
    ['a limit', 'cadastre.yaml', OWN['cadastre.yaml'].replace('0.25Gi', '32Mi')],
    ['the replicas', 'cadastre.yaml', OWN['cadastre.yaml'].replace('Count: 2', 'Count: 4')],
    ['layer_values', FILE, `${OWN[FILE]}vars: {layer_values: {web: {front: {replicaCount: 4}}}}`],
    ["the chart's own values", 'charts/web/values.yaml', 'replicas: 4\n'],
  ])('does not say that an own chart fits after a change to %s', async (_, file, text) => {
    const site = workspace(OWN);
    const revision = await revisionOf(await openCheckout(site.root), 'prod');
    const used = { ...WEB, ...WEB_GIVEN, replicas: 2, cpu_mean_m: 100, ram_peak_mib: 200 };
    site.write(thrice([used], (fields) => run({ ...fields, ...revision })));
    expect(await site.json('advise')).toMatchObject({ verdict: 'fits' });
    site.write({ [file]: text });
    expect(await site.json('advise')).toMatchObject({
      verdict: 'insufficient',
      layers: { unjudged: expect.arrayContaining(['web']) },
    });
  });

  it('counts a kill that came at another number of replicas', async () => {
    const killed = measured([{ ...WEB, ...WEB_GIVEN, replicas: 3, oom_killed: true }]);
    const later = thrice([{ ...WEB, ...WEB_GIVEN, replicas: 2, cpu_mean_m: 100 }]);
    expect(await proposed({ ...OWN, ...recordFiles(killed), ...later })).toEqual([
      'web.front.resources.limits.memory 256Mi 640Mi',
    ]);
  });

  it('names a killed container of which it has no figure', async () => {
    const killed = measured([{ ...WEB, samples: 0, ram_peak_mib: 0, oom_killed: true }]);
    const { stdout } = await workspace({ ...OWN, ...recordFiles(killed) }).cadastre('advise');
    expect(stdout).toContain('Killed for want of memory, and not judged: shop/web (app).');
  });

  it('raises a limit after one kill, in a run that failed', async () => {
    const killed = { ...WEB, ...WEB_GIVEN, samples: 0, ram_peak_mib: 0, oom_killed: true };
    const failed = { ...measured([killed]), status: 'failed', whole: false } as const;
    expect(await proposed({ ...OWN, ...recordFiles(failed) })).toEqual([
      'web.front.resources.limits.memory 256Mi 640Mi',
    ]);
  });

  it("leaves out of the diff what would replace cadastre.yaml's layer_values", async () => {
    const config = 'vars:\n  - set: {layer_values: {argocd: {global: {domain: a.example}}}}\n';
    const site = workspace({ [FILE]: GITOPS, 'cadastre.yaml': config, ...thrice([SERVER]) });
    expect(await site.json('advise')).toMatchObject({ verdict: 'resize', diff: '' });
    expect((await site.cadastre('advise')).stdout).toContain('Set it by hand');
  });

  it.each([
    ['a bench of prod', GITOPS, thrice([SERVER], proof)],
    ['two runs', GITOPS, recordFiles(measured([SERVER]), measured([SERVER]))],
    [
      'runs with another limit',
      GITOPS,
      { ...thrice([SERVER]), ...recordFiles(measured([{ ...SERVER, ram_limit_mib: 64 }])) },
    ],
    [
      'values that only Ansible can work out',
      `${GITOPS}vars: {layer_values: {argocd: {server: !jinja "{{ server }}"}}}\n`,
      thrice([SERVER]),
    ],
    [
      'Ceph on Lima',
      `catalog: {terrain: local}\n${CEPH}`,
      thrice([osd(0, 600)], (fields) => run({ ...fields, target_kind: 'lima' })),
    ],
  ])('judges nothing by %s', async (_, topology, records) => {
    expect(await workspace({ [FILE]: topology, ...records }).json('advise')).toMatchObject({
      verdict: 'insufficient',
      diff: '',
    });
  });

  it.each([
    [1, 900, { replicas: 2, 'requests.cpu': 650 }],
    [4, 70, { replicas: 2, 'requests.cpu': 200 }],
  ])('shares the load of %d replicas among those that it proposes', (replicas, mean, wanted) => {
    const used = { replicas, cpu_mean_m: mean, ram_peak_mib: 100, runs: [] };
    const component = scalable('web', 'app', 'web');
    expect(wantedSettings({ ...WEB, ...used, cpu_request_m: 80 }, component)).toMatchObject(wanted);
  });

  it('never proposes what Kubernetes refuses, a lower limit, or less than was used', () => {
    const amount = fc.integer({ min: 1, max: 20_000 });
    const maybe = fc.option(amount, { nil: undefined });
    const property = fc.property(amount, amount, maybe, maybe, maybe, (peak, mean, a, b, cpu) => {
      const given = {
        ram_request_mib: a && Math.min(a, b ?? a),
        ram_limit_mib: b,
        cpu_limit_m: cpu,
      };
      const used = { ram_peak_mib: peak, cpu_mean_m: mean, replicas: 1, runs: [] };
      const wanted = wantedSettings({ ...WEB, ...given, ...used });
      expect(wanted['requests.memory']).toBeGreaterThanOrEqual(peak);
      expect(wanted['limits.memory']).toBeGreaterThanOrEqual(wanted['requests.memory']);
      expect(wanted['limits.memory']).toBeGreaterThanOrEqual(b ?? 0);
      expect(wanted['requests.cpu']).toBeLessThanOrEqual(cpu ?? Number.POSITIVE_INFINITY);
    });
    fc.assert(property, { seed: 22, numRuns: 500 });
  });
});
