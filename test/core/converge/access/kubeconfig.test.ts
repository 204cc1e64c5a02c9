import { KeyObject, subtle } from 'node:crypto';
import { statSync } from 'node:fs';
import { BasicConstraintsExtension, X509CertificateGenerator } from '@peculiar/x509';
import { afterAll, expect, it } from 'vitest';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { Workspace } from '../../../support/workspace.ts';
import { site } from '../site.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const HOUR_MS = 3_600_000;
const RBAC = 'rbac.authorization.k8s.io';

const keys = await subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
const authority = await X509CertificateGenerator.createSelfSigned({
  name: 'CN=test',
  keys,
  signingAlgorithm: ALGORITHM,
  notBefore: new Date(Date.now() - HOUR_MS),
  extensions: [new BasicConstraintsExtension(true, undefined, true)],
});
const pki = new Workspace({
  'ca.crt': authority.toString('pem'),
  'ca.key': KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }),
});
afterAll(() => pki.remove());

describeWith([...KUBERNETES, 'kube-controller-manager', 'kubectl'], 'kubeconfig --user', () => {
  const k8s = useCluster({
    flags: [`--client-ca-file=${pki.path('ca.crt')}`],
    controllers: ['certificatesigningrequest-signing-controller'],
    controllerFlags: [
      `--cluster-signing-cert-file=${pki.path('ca.crt')}`,
      `--cluster-signing-key-file=${pki.path('ca.key')}`,
      '--cluster-signing-duration=48h',
    ],
  });
  const requests = () => k8s.api.list({ kind: 'CertificateSigningRequest' });

  async function repository(marker = 'site') {
    await k8s.mark(marker);
    return site({}, { kubeconfig: k8s.kubeconfig });
  }

  it("gives a file with its group's rights and no more", async () => {
    const repo = await repository();
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }];
    await k8s.put({ kind: 'Role', metadata: { namespace: 'shop', name: 'look' }, rules });
    await k8s.put({
      kind: 'RoleBinding',
      metadata: { namespace: 'shop', name: 'viewers' },
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'look' },
      subjects: [{ apiGroup: RBAC, kind: 'Group', name: 'viewers' }],
    });

    const args = ['--user=on-call', '--group=viewers', '--ttl=2h', '-o', '../named'];
    const issued = await repo.json('kubeconfig', 'site', ...args);

    expect(issued).toMatchObject({ user: 'on-call', bindings: ['look in shop'] });
    expect(issued.kubeconfig).toBeUndefined();
    expect(Math.round((Date.parse(issued.expires) - Date.now()) / HOUR_MS)).toBe(2);
    expect(statSync(repo.path('../named')).mode & 0o777).toBe(0o600);
    const kubectl = (...words: string[]) =>
      repo.run('kubectl', ['--kubeconfig=../named', ...words]);
    await expect.poll(async () => (await kubectl('-n=shop', 'get', 'pods')).exitCode).toBe(0);
    for (const words of ['-n=default get pods', '-n=shop get secrets', 'get nodes']) {
      expect((await kubectl(...words.split(' '))).stderr).toContain('User "on-call" cannot');
    }
  });

  it('keeps names as they were typed, and says when they have no role', async () => {
    const repo = await repository();
    const [user, group] = ['#1 zoë+O=admins\\', 'oidc:a"b'];

    const { stdout, stderr } = await repo.cadastre(
      ...['kubeconfig', 'site', `--user=${user}`, `--group=${group}`, '--group=two'],
    );

    expect(stderr).toContain('No role is bound');
    repo.write({ '../named': String(stdout) });
    const asked = await repo.run('kubectl', ['--kubeconfig=../named', 'auth', 'whoami', '-o=json']);
    expect(JSON.parse(String(asked.stdout)).status.userInfo).toMatchObject({
      username: user,
      groups: expect.toSatisfy(
        (groups) => String([...groups].sort()) === `${group},system:authenticated,two`,
      ),
    });
  });

  it('gives the end that the cluster granted, and not the one asked for', async () => {
    const repo = await repository();
    const { expires } = await repo.json('kubeconfig', 'site', '--user=ci', '--ttl=30d');
    expect(Math.round((Date.parse(expires) - Date.now()) / HOUR_MS)).toBe(48);
  });

  it('gives out no file that the server does not accept', async () => {
    const repo = await repository();
    const proxy = await k8s.faultProxy();
    const args = ['kubeconfig', 'site', '--user=ci', `--kubeconfig=${proxy.kubeconfig}`];

    const { exitCode, stdout, stderr } = await repo.cadastre(...args);

    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
    expect(stderr).toContain('does not accept it');
  });

  it('leaves no request behind where it may not approve one', async () => {
    const repo = await repository();
    const kubeconfig = await k8s.userWith([
      { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] },
      { apiGroups: ['*'], resources: ['certificatesigningrequests'], verbs: ['create', 'delete'] },
    ]);

    const args = ['kubeconfig', 'site', '--user=ci', `--kubeconfig=${kubeconfig}`];
    const { exitCode, stderr } = await repo.cadastre(...args);

    expect(exitCode).toBe(2);
    expect(stderr).toContain('certificatesigningrequests/approval');
    expect(await requests()).toEqual([]);
  });

  it.each([
    ['other', '--user=ci', 'is marked as "other"'],
    ['site', '--user=ci --group=system:masters', "Kubernetes' own name"],
    ['site', '--user=ci --group=kubeadm:cluster-admins', "Kubernetes' own name"],
    ['site', '--user=system:node:cp1', "Kubernetes' own name"],
    ['site', '--user=', '1 to 64 characters'],
    ['site', '--user=ci --ttl=9m', 'from 10m'],
    ['site', '--group=viewers', 'Add --user'],
    ['site', '--user=ci --yes -o KUBECONFIG', 'is read by this command'],
    ['site', '--user=ci --yes -o topologies/site.yaml', 'is read by this command'],
    ['site', '--json', 'did not install site'],
  ])('on the cluster of %s, refuses %s', async (marker, words, problem) => {
    const repo = await repository(marker);
    const args = words.replace('KUBECONFIG', k8s.kubeconfig).split(' ');

    const { exitCode, stdout, stderr } = await repo.cadastre('kubeconfig', 'site', ...args);

    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
    expect(stderr).toContain(problem);
    expect(await requests()).toEqual([]);
  });
});
