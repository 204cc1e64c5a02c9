import { describe, expect, it } from 'vitest';
import { describeRuns, runsOf } from '../../../../core/converge/step-runs.ts';
import { readConfig } from '../../../../core/model/config/read.ts';
import { limitedHosts } from '../../../../core/model/generate/host-pattern.ts';
import { inputDigests } from '../../../../core/model/inputs/digests.ts';
import { openRepository } from '../../../../core/model/repository/repository.ts';
import { usesKubeadm } from '../../../../core/model/resolve/installer-context.ts';
import { stepsOf } from '../../../../core/model/steps/graph.ts';
import { playbooksDigest } from '../../../../core/proof/playbooks.ts';
import { stepChanges } from '../../../../core/review/step-changes.ts';
import { projectBench } from '../../../../core/systems/lima/bench.ts';
import { CLEAN, memoryTree } from '../../../support/model.ts';

const FILES = {
  'a.yaml': '- {hosts: all, roles: [kernel]}',
  'plays/b.yaml': '- {hosts: all}',
  'bin/cni.sh': '. "$(dirname "$0")/lib.sh"',
  'bin/lib.sh': '',
  'vendor/kernel/tasks/main.yaml': '',
};

async function opened(fields: string, files = {}, name = 'tune') {
  const repository = await openRepository(
    memoryTree({
      ...FILES,
      'cadastre.yaml': `steps: {${name}: {bench: true, ${fields}}}`,
      'topologies/prod.yaml': `${CLEAN}layers: [${name === 'tune' ? name : ''}]\n`,
      ...files,
    }),
  );
  const { config } = repository;
  const { topology } = repository.topologies.get('prod');
  const step = stepsOf(topology, config.catalog).find((each) => each.name === name);
  const digests = [
    (await inputDigests(repository, topology, [step]))[name],
    await playbooksDigest(repository, topology),
  ];
  return { config, topology, step, digests };
}

describe("the fields of a site's own step", () => {
  it.each([
    ['playbook: a.yaml, run: a.sh', 'Keep one'],
    ['playbook: []', 'nothing to run'],
    ['playbook: [a.yaml, ../b.yaml]', 'inside the repository'],
    ['run: /bin/true', 'inside the repository'],
    ['run: a.sh, limit: workers', 'only a playbook of your own'],
    ['tofu: cloud, tags: a', 'only a playbook of your own'],
    ['run: a.sh, read: true', 'only a playbook of your own'],
    ['run: a.sh, outputs: [id]', 'cannot publish'],
    ['chart: {path: c, namespace: c}, env: {A: b}', 'has env'],
    ['playbook: a.yaml, destroy: true', 'a read or a signal'],
    ['playbook: a.yaml, read: false', 'one playbook, or true'],
    ['playbook: a.yaml, tags: []', 'names no tag'],
    ['playbook: a.yaml, limit: ","', 'names no host'],
    ['playbook: a.yaml, limit: "@hosts.txt"', 'Name groups and nodes'],
    ['playbook: a.yaml, env: {KUBECONFIG: other}', 'another cluster'],
    ['playbook: a.yaml, env: {EXPECTED_STACK_ID: other}', 'set by Cadastre'],
    ['run: a.sh, env: {PATH: "bin:$PATH"}', 'is not expanded'],
    ['run: a.sh, vars: {a: [!jinja "{{ b }}"]}', 'which a script cannot read'],
    ['playbook: a.yaml, env: {A: [b]}', 'plain text'],
    ['playbook: a.yaml, env: {A=b: }', 'NAME: value'],
    ['playbook: a.yaml, env: {DB_PASSWORD: hunter2222}', 'Export it'],
  ])('object to %s', (fields, words) => {
    const { findings } = readConfig(Buffer.from(`steps: {tune: {${fields}}}`));
    expect(findings.map(({ message }) => message)).toEqual([expect.stringContaining(words)]);
  });

  it('object to "destroy: true" on bootstrap with only a signal, which no gate reads then', () => {
    const fields = 'playbook: a.yaml, destroy: true, signal: {kind: Namespace, name: default}';
    const { findings } = readConfig(Buffer.from(`steps: {bootstrap: {${fields}}}`));
    expect(findings).toMatchObject([{ message: expect.stringContaining('Give it a read.') }]);
  });

  it('keep the spelling of a number in env', async () => {
    const { step } = await opened('run: bin/cni.sh, env: {V: 1.30, MODE: 0644, NONE: }');
    expect(step.env).toEqual({ V: '1.30', MODE: '0644', NONE: '' });
  });

  it.each([
    ['workers:!w2', ['w1']],
    ['workers[0:1], control_host', ['w1', 'w2', 'localhost']],
    ['"!workers"', ['cp1', 'localhost']],
  ])('read the limit %s', async (limit, hosts) => {
    const quoted = limit.startsWith('"') ? limit : `"${limit}"`;
    const { step } = await opened(`playbook: a.yaml, limit: ${quoted}`);
    const groups = new Map([
      ['all', ['cp1', 'w1', 'w2']],
      ['workers', ['w1', 'w2']],
    ]);
    expect(limitedHosts(step.limit, groups)).toEqual(hosts);
  });

  it.each([
    ['tags', 'playbook: [a.yaml, plays/b.yaml], tags: x'],
    ['limit', 'playbook: [a.yaml, plays/b.yaml], limit: workers'],
    ['env', 'playbook: [a.yaml, plays/b.yaml], env: {A: b}'],
    ['playbook', 'playbook: [plays/b.yaml, a.yaml]'],
    ['playbook and run', 'run: bin/cni.sh'],
  ])('bring a change of %s to the review, converged and proofs', async (field, fields) => {
    const before = await opened('playbook: [a.yaml, plays/b.yaml]');
    const after = await opened(fields);
    expect(stepChanges(before, after)).toMatchObject([
      { message: `The step tune changes its ${field}.` },
    ]);
    expect(after.digests[0]).not.toEqual(before.digests[0]);
    expect(after.digests[1]).not.toEqual(before.digests[1]);
  });

  it.each([
    ['playbook: [a.yaml, plays/b.yaml]', 'plays/b.yaml'],
    ['run: bin/cni.sh', 'bin/lib.sh'],
    ['playbook: a.yaml, env: {ANSIBLE_ROLES_PATH: "/opt:vendor"}', 'vendor/kernel/tasks/main.yaml'],
  ])('make %s read %s', async (fields, file) => {
    const { digests } = await opened(fields);
    expect((await opened(fields, { [file]: 'edited: 1' })).digests[0]).not.toEqual(digests[0]);
  });

  it('give a list of one the digests of that playbook', async () => {
    const { digests } = await opened('playbook: a.yaml');
    expect((await opened('playbook: [a.yaml]')).digests).toEqual(digests);
  });

  it('let a script replace the built-in installer', async () => {
    const { topology, config } = await opened('run: bin/cni.sh', {}, 'bootstrap');
    expect(usesKubeadm(topology, config)).toBe(false);
  });

  it("spare a site's own Ceph the warning about Cadastre's disks", async () => {
    const topology =
      'nodes: [{name: a, roles: [control, worker, storage]}]\nlayers: [ceph]\nstorage: {backend: ceph}';
    const rulesWith = async (config: string) => {
      const tree = memoryTree({
        ...FILES,
        'cadastre.yaml': config,
        'topologies/prod.yaml': topology,
      });
      return (await openRepository(tree)).topologyFiles[0].findings.map(({ rule }) => rule);
    };
    expect(await rulesWith('{}')).toContain('no-disks');
    expect(await rulesWith('steps: {ceph: {playbook: a.yaml}}')).not.toContain('no-disks');
  });

  it("keep the real site's addresses out of a bench's env", async () => {
    const { topology, config } = await opened('run: bin/cni.sh, env: {API: 192.0.2.11, A: b}');
    const { steps, dropped } = projectBench(topology, config.catalog);
    expect([steps.at(-1).env, dropped]).toEqual([{ A: 'b' }, ['API']]);
  });

  it.each([
    [
      'playbook: [a.yaml, plays/b.yaml], tags: [x, y], limit: workers, env: {A: hidden}',
      "the site's playbooks a.yaml and plays/b.yaml; tags x,y; limit workers; env A",
    ],
    ['run: bin/cni.sh', "the site's script bin/cni.sh"],
    ['timeout: 60', "Cadastre's playbook"],
  ])('are described for %s', async (fields, words) => {
    expect(describeRuns(runsOf((await opened(fields, {}, 'bootstrap')).step))).toBe(words);
  });
});
