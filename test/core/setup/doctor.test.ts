import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { CLEAN } from '../../support/model.ts';
import { describeWith } from '../../support/requirements.ts';
import { type Workspace, workspace } from '../../support/workspace.ts';
import { script } from '../converge/site.ts';

const FILE = 'topologies/prod.yaml';

async function checks(repo: Workspace, name: string, ...args: string[]) {
  return (await repo.json('doctor', ...args)).checks.filter((check) => check.name === name);
}

describe('doctor', () => {
  it('fails for the programs that the topology needs, and gives each its fix', async () => {
    const repo = workspace({ [FILE]: CLEAN });
    mkdirSync(join(repo.scratch, 'bin'));
    script(repo, 'bin/git', 'echo git version 2.100.1');
    script(repo, 'bin/helm', 'echo v3.9.4+gdbc6d8e');
    script(repo, 'bin/ansible-playbook', 'echo "ERROR: no locale" >&2; exit 1');
    repo.env.PATH = join(repo.scratch, 'bin');
    const { exitCode, stdout } = await repo.cadastre('doctor');
    expect(stdout).toMatch(/^ok +git +2\.100\.1$/m);
    expect(stdout).toMatch(/^failed +helm +3\.9\.4 is too old.*\n +Fix: /m);
    expect(stdout).toMatch(
      /^failed +ansible-playbook +It does not run: ERROR: no locale\n +Fix: /m,
    );
    expect(stdout).toMatch(/^failed +ssh +Not installed.*\n +Fix: /m);
    expect(stdout).toMatch(/^skipped +limactl/m);
    expect(stdout).toMatch(/^skipped +nodes/m);
    expect(exitCode).toBe(1);
  });

  it.each([
    ['3.10.12', /needs Python 3\.11.*uv tool install/],
    ['3.11.2', /^Run "pipx install --force ansible-core"/],
  ])('gives a fix for an old Ansible that works on Python %s', async (python, fix) => {
    const repo = workspace({ [FILE]: CLEAN });
    mkdirSync(join(repo.scratch, 'bin'));
    script(repo, 'bin/python3', `echo Python ${python}`);
    script(repo, 'bin/ansible-playbook', 'echo "ansible-playbook [core 2.17.14]"');
    repo.env.PATH = join(repo.scratch, 'bin');
    expect(await checks(repo, 'ansible-playbook', '--offline')).toMatchObject([
      { status: 'failed', fix: expect.stringMatching(fix) },
    ]);
  });

  it.each([
    ['kubeadm', 'failed'],
    ['external', 'ok'],
  ])(
    'asks for the releases that "up" asks for, with the installer %s',
    async (installer, status) => {
      const repo = workspace({
        [FILE]: `kubernetes: {installer: ${installer}}\nlayers: [metrics]\n`,
      });
      mkdirSync(join(repo.scratch, 'bin'));
      script(repo, 'bin/helm', 'echo v3.17.0');
      script(repo, 'bin/ansible-playbook', 'echo "ansible-playbook [core 2.18.6]"');
      repo.env.PATH = join(repo.scratch, 'bin');
      const { checks } = await repo.json('doctor', '--offline');
      expect(checks).toContainEqual(expect.objectContaining({ name: 'ansible-playbook', status }));
      expect(checks).toContainEqual(expect.objectContaining({ name: 'helm', status: 'ok' }));
    },
  );

  it('lets a site that needs no Lima be root', async () => {
    const repo = workspace({ [FILE]: CLEAN });
    mkdirSync(join(repo.scratch, 'bin'));
    script(repo, 'bin/limactl', 'echo "panic: must not run as the root user" >&2; exit 2');
    repo.env.PATH = join(repo.scratch, 'bin');
    expect(await checks(repo, 'limactl', '--offline')).toMatchObject([{ status: 'skipped' }]);
  });

  it.each([
    [
      'panic: must not run as the root user\\n\\nmain.go:36',
      'must not run as the root user',
      'other than root',
    ],
    ['Traceback:\\n  File x\\nImportError: y', 'ImportError: y', 'Install it'],
    ['', 'it fails, and says nothing.', 'Install it'],
  ])('gives the cause when a program dies with %j', async (output, cause, fix) => {
    const repo = workspace();
    mkdirSync(join(repo.scratch, 'bin'));
    script(repo, 'bin/limactl', `printf '${output}' >&2; exit 2`);
    repo.env.PATH = join(repo.scratch, 'bin');
    expect(await checks(repo, 'limactl')).toMatchObject([
      { detail: `It does not run: ${cause}`, fix: expect.stringContaining(fix) },
    ]);
  });

  it('finds what is unfinished or out of date in the repository', async () => {
    const repo = workspace();
    await repo.cadastre('init', '--workflows', 'review');
    repo.write({
      '.cadastre/topology.schema.json': '{}',
      [FILE]: 'nodes: 3\nnods: 1',
      '.github/actions/cadastre/dist': null,
    });
    repo.env.PATH = '';
    const { checks } = await repo.json('doctor', '--offline');
    expect(checks.slice(0, 3)).toMatchObject([
      { name: 'topologies', status: 'failed' },
      { name: 'workflows', status: 'warning' },
      { name: 'schemas', status: 'warning' },
    ]);
  });
});

describeWith(['ansible-playbook', 'ssh'], 'doctor on the nodes', () => {
  // It stands in for ssh, and answers as each host would. Nothing is sent anywhere.
  const SSH = `case "$*" in
    *User=*) echo 'No user is declared, so none may be passed.' >&2; exit 255;;
    *' new '*) echo 'Host key verification failed.' >&2; exit 255;;
    *' locked '*) echo 'ops@locked: Permission denied (publickey).' >&2; exit 255;;
    *' taken '*) echo 'cadastre-marker: {"name": "other", "target_kind": "prod"}';;
  esac`;

  function site(file: string, ...workers: string[]) {
    const repo = workspace();
    const nodes = [{ name: 'cp1', roles: 'control' }, ...workers];
    const vars = { ansible_ssh_executable: script(repo, 'ssh', SSH) };
    repo.write({ [file]: JSON.stringify({ nodes, vars }) });
    return repo;
  }

  it('tells each kind of trouble apart', async () => {
    expect(await checks(site(FILE, 'new', 'locked', 'taken'), 'nodes')).toMatchObject([
      { status: 'failed', detail: expect.stringMatching(/taken .* marked as "other"/) },
      { status: 'failed', detail: 'On new, the host key is not known.' },
      {
        status: 'failed',
        detail: 'On locked, the login is refused.',
        fix: expect.stringContaining('ansible_user'),
      },
    ]);
    expect(await checks(site(FILE, 'w1'), 'nodes')).toMatchObject([
      { status: 'ok', detail: 'Logged in to 2 nodes.' },
    ]);
  });

  it("never tries an example's addresses", async () => {
    expect(await checks(site('topologies/prod.example.yaml', 'new'), 'nodes')).toMatchObject([
      { status: 'skipped' },
    ]);
  });
});

describeWith(KUBERNETES, 'doctor on the cluster', () => {
  const k8s = useCluster();

  it("says whether it is unmarked, another's or the topology's", async () => {
    const repo = workspace({ [FILE]: CLEAN, 'topologies/lab.yaml': CLEAN });
    repo.env.PATH = '';
    const cluster = async (name: string) =>
      (await checks(repo, 'cluster', name, '--kubeconfig', k8s.kubeconfig))[0];
    await k8s.addNode('cp1', { roles: ['control'] });
    expect(await cluster('prod')).toMatchObject({
      status: 'warning',
      fix: expect.stringContaining('--claim'),
    });
    await k8s.mark('prod');
    expect(await cluster('prod')).toMatchObject({ status: 'ok' });
    expect(await cluster('lab')).toMatchObject({
      status: 'failed',
      detail: expect.stringContaining('marked as "prod"'),
    });
  });
});
