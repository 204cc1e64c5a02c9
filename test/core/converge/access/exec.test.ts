import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { CLI } from '../../../support/workspace.ts';
import { PATIENTLY, script, site, start } from '../site.ts';

describeWith([...KUBERNETES, 'ansible-playbook', 'kubectl'], 'exec', () => {
  const k8s = useCluster();

  async function repository(topology = {}) {
    await k8s.mark('site');
    return site({}, { kubeconfig: k8s.kubeconfig, ...topology });
  }

  it("gives kubectl the topology's cluster, whatever the shell exports", async () => {
    const repo = await repository();
    const command =
      'kubectl -n kube-system get cm cadastre -o jsonpath={.data.name}; printenv HELM_KUBECONTEXT';

    const { stdout } = await repo.run(
      process.execPath,
      [CLI, 'exec', 'site', '--', 'sh', '-c', command],
      {
        env: { KUBECONFIG: repo.path('another'), HELM_KUBECONTEXT: 'another' },
      },
    );

    expect(stdout).toBe('site');
  });

  it('gives Ansible the inventory with its variables, and removes it afterwards', async () => {
    const repo = await repository({ vars: { ansible_connection: 'local', colour: 'teal' } });

    const ansible = ['ansible', 'workers', '-m', 'debug', '-a', 'var=colour'];
    const { stdout } = await repo.cadastre('exec', 'site', '--', ...ansible);
    const inventory = await repo.cadastre('exec', 'site', '--', 'printenv', 'ANSIBLE_INVENTORY');

    expect(stdout).toMatch(/^node1 \| SUCCESS.*"colour": "teal"/s);
    expect(inventory.stdout).toMatch(/inventory\.yaml$/);
    expect(existsSync(String(inventory.stdout))).toBe(false);
  });

  it('passes on the arguments, the input and the exit code as they are', async () => {
    const repo = await repository();
    const words = ['-C', '--json', '--help', '$HOME a', '--', ''];
    const tool = script(repo, 'tool', 'printf "[%s]" "$@"; cat; exit 7');

    const result = await repo.run(process.execPath, [CLI, 'exec', 'site', '--', tool, ...words], {
      input: 'typed',
    });

    expect(result).toMatchObject({
      exitCode: 7,
      stdout: '[-C][--json][--help][$HOME a][--][]typed',
    });
  });

  it('passes SIGTERM on, and exits as a shell would', async () => {
    const repo = await repository();
    const command = 'echo started >&2; exec sleep 600';
    const { child, progress } = start(repo, 'exec', 'site', '--', 'sh', '-c', command);
    await expect.poll(progress, PATIENTLY).toContain('started');

    child.kill('SIGTERM');

    expect((await child).exitCode).toBe(143);
  });

  it("runs nothing on another topology's cluster", async () => {
    const repo = await repository();
    await k8s.mark('other');

    const { exitCode, stderr } = await repo.cadastre('exec', 'site', '--', 'touch', 'ran');

    expect(exitCode).toBe(2);
    expect(stderr).toContain('is marked as "other"');
    expect(repo.has('ran')).toBe(false);
  });

  it("does not let Ansible onto another topology's host, even one in maintenance", async () => {
    const repo = await repository();
    const marker = JSON.stringify({ name: 'other', target_kind: 'prod' });
    const ssh = script(repo, 'ssh', `echo 'cadastre-marker: ${marker}'`);
    const vars = { ansible_connection: 'ssh', ansible_ssh_executable: ssh };
    const nodes = [
      { name: 'cp1', roles: ['control', 'worker'] },
      { name: 'node1', maintenance: true, vars },
    ];
    const guarded = await repository({ nodes });

    const { exitCode, stdout, stderr } = await guarded.cadastre(
      ...['exec', 'site', '--', 'ansible', 'all', '-m', 'raw', '-a', 'true'],
    );

    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' });
    expect(stderr).toContain("The host node1 is not site's");
  });

  it('withholds a kubeconfig whose cluster it could not check', async () => {
    const repo = await repository();
    const mayNotReadTheMarker = await k8s.userWith([
      { apiGroups: [''], resources: ['namespaces'], verbs: ['list'] },
    ]);

    const { exitCode, stderr } = await repo.cadastre(
      ...['exec', 'site', `--kubeconfig=${mayNotReadTheMarker}`, '--', 'kubectl', 'get', 'ns'],
    );

    expect(exitCode).toBe(1);
    expect(stderr).toContain('The command gets no cluster');
    expect(stderr).toContain('cadastre-could-not-check-the-cluster');
  });

  it('names a program that is not there', async () => {
    const repo = await repository();
    const { exitCode, stderr } = await repo.cadastre('exec', 'site', '--', 'kubectl get pods');
    expect(exitCode).toBe(2);
    expect(stderr).toContain('"kubectl get pods" cannot be started (ENOENT)');
  });
});
