import { describe, expect, it } from 'vitest';
import { readConfig } from '../../../core/model/config/read.ts';
import { openRepository } from '../../../core/model/repository/repository.ts';
import { stepsOf, withDependents, withNeeds } from '../../../core/model/steps/graph.ts';
import { namesOf } from '../../../core/model/topology/nodes.ts';
import { CLEAN, memoryTree, resolved } from '../../support/model.ts';

const step = (name: string, fields: string) => `  ${name}: {playbook: p.yaml, ${fields}}\n`;

describe('cadastre.yaml', () => {
  it.each([
    [
      'step-cycle',
      `steps:\n${step('a', 'needs: b')}${step('b', 'needs: c')}${step('c', 'modifies: a')}`,
      'a → b → c → a',
    ],
    [
      'step-cycle',
      `steps:\n${step('a', 'needs: gitops, before: bootstrap')}`,
      'bootstrap → a → gitops → bootstrap',
    ],
    ['step-cycle', 'aliases: {a: [b], b: [a]}', 'a → b → a'],
    [
      'unknown-step',
      `steps:\n${step('a', 'needs: {ceph: [gitop]}')}`,
      'a → gitop. Did you mean "gitops"?',
    ],
    ['unknown-step', 'vars: [{when: {layer: nothing}, set: {}}]', 'no step "nothing"'],
    ['invalid-step', 'steps: {a: {needs: gitops}}', 'nothing to run'],
    ['invalid-step', `steps:\n${step('a', 'tofu: p.yaml')}`, 'Keep one'],
    ['invalid-step', 'aliases: {gitops: [metrics]}', 'Rename the alias'],
    ['unknown-key', 'steps: {a: {playbok: p.yaml}}', 'Did you mean "playbook"?'],
    ['invalid-value', 'generated: ../out', 'inside the repository'],
    ['invalid-value', 'registry: .git/hooks/pre-commit', 'inside the repository'],
    ['invalid-value', 'format: 2', 'Upgrade Cadastre'],
    ['invalid-value', 'format: {toString: 1}', 'Upgrade Cadastre'],
    ['reserved-name', 'groups: {control: worker}', 'Cadastre fills'],
    ['missing-playbook', 'steps: {a: {playbook: gone.yaml}}', 'gone.yaml'],
    [
      'unknown-topology',
      'artifacts: [{topology: prd, template: p.yaml, output: o}]',
      'Did you mean "prod"?',
    ],
    [
      'invalid-artifact',
      'artifacts: [{topology: prod, template: p.yaml, output: topologies/prod.yaml}]',
      'is an input',
    ],
    ['unknown-topology', 'installs: {prod: {after: [stage]}}', 'every install of prod is refused'],
    ['install-cycle', 'installs: {prod: {after: prod}}', 'prod → prod'],
    ['plain-secret', 'vars: [{set: {api_token: abcdefgh}}]', 'ansible-vault'],
  ])('%s: %j', async (rule, config, words) => {
    const { findings } = await openRepository(
      memoryTree({ 'cadastre.yaml': config, 'topologies/prod.yaml': CLEAN, 'p.yaml': '' }),
    );
    expect(findings).toMatchObject([
      { rule, file: 'cadastre.yaml', message: expect.stringContaining(words) },
    ]);
  });

  it("lets a bare True match a condition's status as well as a boolean", () => {
    const signal =
      'signal: {kind: A, name: a, ready: {path: b, equals: True}, failed: {path: b, equals: [False, c]}}';
    expect(
      readConfig(Buffer.from(`steps:\n${step('a', signal)}`)).config.catalog.steps.get('a')?.signal,
    ).toMatchObject([
      { ready: [{ equals: ['true', 'True'] }], failed: [{ equals: ['false', 'False', 'c'] }] },
    ]);
  });

  it('replaces only the named fields of a built-in step', () => {
    const { config } = readConfig(Buffer.from('steps: {gitops: {playbook: mine.yaml, needs: }}'));
    const gitops = stepsOf(resolved(`${CLEAN}layers: gitops`), config.catalog).at(-1);
    expect(gitops).toMatchObject({
      playbook: 'mine.yaml',
      needs: ['bootstrap', 'storage-simple'],
      signals: [{ name: 'argocd-server' }],
    });
  });
});

describe('the step graph', () => {
  const CONFIG = `steps:\n${[
    step('app', 'signal: {kind: Deployment, namespace: a, name: a}'),
    step('ips', 'modifies: org, needs: gateway, before: bootstrap'),
    step('gateway', 'needs: org'),
    step('org', 'outputs: id'),
    step('unused', 'before: bootstrap'),
  ].join('')}`;
  const stepsFor = (text: string) =>
    stepsOf(resolved(text, CONFIG), readConfig(Buffer.from(CONFIG)).config.catalog);
  const needsOf = (text: string) => stepsFor(text).map(({ name, needs }) => `${name}: ${needs}`);

  it('interleaves own steps with the built-in ones', () => {
    expect(needsOf('layers: [app, ips]')).toEqual([
      'org: ',
      'gateway: org',
      'ips: gateway,org',
      'bootstrap: ips',
      'app: bootstrap',
    ]);
  });

  it('keeps the order when someone else bootstraps', () => {
    expect(needsOf('layers: [app, ips]\nkubernetes: {installer: external}').slice(3)).toEqual([
      'app: ips',
    ]);
  });

  it('adds VMs and hardening where they apply', () => {
    expect(needsOf('catalog: {terrain: local}\nhardening: true')).toEqual([
      'vms: ',
      'bootstrap: vms',
      'hardening: bootstrap',
    ]);
  });

  it('slices by needs and by dependents', () => {
    const steps = stepsFor('layers: [app, ips]');
    expect(namesOf(withNeeds(steps, ['ips']))).toEqual(['org', 'gateway', 'ips']);
    expect(namesOf(withDependents(steps, ['ips']))).toEqual(['ips', 'bootstrap', 'app']);
  });
});
