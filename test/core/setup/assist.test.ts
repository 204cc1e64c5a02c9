import { describe, expect, it } from 'vitest';
import { suggestionsFor, type TopologyStatus } from '../../../core/setup/assist/suggestions.ts';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { KEYS, onTerminal } from '../../support/terminal.ts';
import { workspace } from '../../support/workspace.ts';
import { play, site } from '../converge/site.ts';

const COLOUR = new RegExp(`${'\u001b'}\\[(?:3[0-8]|9[0-7])m`);
const QUESTION = 'What now?';

describe('suggestions', () => {
  const step = (name: string, state: string, action = 'run') => ({
    name,
    state,
    action,
    observable: true,
    needs: [],
  });
  const commands = (steps: object[], more: Partial<TopologyStatus> = {}) =>
    suggestionsFor({
      staleFiles: 0,
      plan: { steps },
      cluster: 'own',
      drift: [],
      scenarios: ['a'],
      ...more,
    }).map(({ move }) => move);

  it('never run a step on a failed probe', () => {
    expect(commands([step('ceph', 'unknown', 'stop')])).toEqual([{ command: 'doctor' }]);
  });

  it('do not blame a probe for a step that up would refuse', () => {
    const steps = [{ ...step('tune', 'absent', 'stop'), reason: 'Its limit matches no host.' }];
    const situation = { staleFiles: 0, plan: { steps }, cluster: 'own', drift: [], scenarios: [] };
    expect(suggestionsFor(situation)[0].reason).toBe('Its limit matches no host.');
  });

  it('offer tests only on a marked cluster that lacks nothing', () => {
    const offersSmoke = (moves) => moves.some(({ command }) => command === 'smoke');
    expect(offersSmoke(commands([step('ceph', 'ready')]))).toBe(true);
    expect(offersSmoke(commands([step('ceph', 'absent')]))).toBe(false);
    expect(offersSmoke(commands([step('ceph', 'ready')], { cluster: 'unmarked' }))).toBe(false);
  });

  it('ask for a kubeconfig before the doctor, where no step fetches one', () => {
    for (const steps of [[], [step('ceph', 'unknown', 'stop')]]) {
      expect(commands(steps, { cluster: 'none', needsKubeconfig: true })).toEqual([
        undefined,
        { command: 'doctor' },
      ]);
    }
  });

  it('put a whole run first where every step is there, but is not converged', () => {
    const first = (convergence) => commands([step('ceph', 'ready')], { convergence })[0].command;
    expect(first({ state: 'converged' })).toBe('smoke');
    expect(first({ state: 'behind' })).toBe('up');
    expect(first({ state: 'converged', unmerged: [{ what: 'topology' }] })).toBe('up');
    expect(first({ state: 'behind', checkout_applied: true })).toBe('smoke');
  });

  it('offer the impact only before a run, and a backup only of what Cadastre installed', () => {
    const offered = (more) => commands([step('ceph', 'ready')], more).map(({ command }) => command);
    expect(offered({})).toEqual(['smoke', 'scenarios', 'up', 'access', 'doctor']);
    expect(offered({ convergence: { state: 'behind' } }).slice(0, 2)).toEqual(['up', 'impact']);
    expect(offered({ isBuiltIn: true }).slice(-3)).toEqual(['backup', 'reboot', 'doctor']);
    expect(offered({ isBuiltIn: true, cluster: 'none' })).toEqual(['up', 'doctor']);
  });

  it('put the files before the cluster', () => {
    expect(
      commands([step('ceph', 'absent'), step('sc', 'absent')], { staleFiles: 1 }),
    ).toMatchObject([
      { command: 'generate' },
      { command: 'up', to: 'ceph', missing: true },
      { command: 'up', missing: true },
      { command: 'impact' },
      { command: 'doctor' },
    ]);
  });
});

it('is not opened for a script', async () => {
  const repo = workspace();
  expect(await repo.cadastre()).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Usage:'),
  });
  expect(await repo.cadastre('assist')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('needs a terminal'),
  });
});

describeWith(
  [...KUBERNETES, 'kubectl', 'ansible-playbook', 'python3'],
  'the assistant, on 80 columns',
  () => {
    const k8s = useCluster();

    it('leads from an error to a verified cluster, with no colour under NO_COLOR', async () => {
      await Promise.all([
        k8s.addNode('cp1', { roles: ['control'] }),
        k8s.addNode('node1'),
        k8s.addNode('node2'),
      ]);
      const create = {
        name: 'Create it',
        command: 'kubectl create configmap app --namespace default',
      };
      const signal = { kind: 'ConfigMap', namespace: 'default', name: 'app' };
      const repo = site(
        { app: { playbook: play([create]), signal } },
        { kubeconfig: k8s.kubeconfig },
      );
      const valid = repo.read('topologies/site.yaml');
      repo.write({ 'topologies/site.yaml': `${valid}netwrok: {}\n` });

      const terminal = onTerminal(repo, [], { NO_COLOR: '1' }, 80);
      await terminal.waitFor('Next: mend the 1 error');
      repo.write({ 'topologies/site.yaml': valid });
      await terminal.answer(QUESTION, KEYS.enter);

      await terminal.waitFor('Next: Bring the additions into the topology');
      await terminal.answer(QUESTION, KEYS.enter);
      await terminal.answer('Write this to', 'y');

      await terminal.waitFor('Next: Claim the cluster, and run app');
      await terminal.answer(QUESTION, KEYS.down + KEYS.enter);
      await terminal.waitFor('$ cadastre impact site');
      await terminal.answer(QUESTION, KEYS.enter);
      await terminal.answer('Type site', `wrong${KEYS.enter}`);
      await terminal.waitFor('Nothing was changed');
      await terminal.answer(QUESTION, KEYS.enter);
      await terminal.answer('Type site', `site${KEYS.enter}`);

      await terminal.waitFor('All that can be seen is as the topology says');
      await terminal.waitFor('Next: Run the smoke test');
      await terminal.answer(QUESTION, KEYS.interrupt);

      const { exitCode, screen, raw } = await terminal.finished();
      expect(exitCode).toBe(0);
      expect(repo.read('topologies/site.yaml')).toContain('node2');
      expect(screen).toMatch(/^app +yes +absent$.*^app +yes +ready$/ms);
      expect(raw).not.toMatch(COLOUR);
      const ownLines = [...screen.matchAll(/^Looking at.*?What now\?/gms)].flatMap(([block]) =>
        block.split('\n'),
      );
      expect(ownLines.length).toBeGreaterThan(20);
      expect(ownLines.filter((line) => line.length > 80)).toEqual([]);
    });

    it('turns to the doctor after a run that failed, and exits as the run did', async () => {
      const repo = site({ app: { playbook: play([{ name: 'Fail', fail: { msg: 'Broken.' } }]) } });
      const terminal = onTerminal(repo, [], {}, 80);
      await terminal.waitFor('Next: Run every step');
      await terminal.answer(QUESTION, KEYS.enter);
      await terminal.answer('Type site', `site${KEYS.enter}`);
      await terminal.waitFor(
        'Next: Check the tools, the nodes and the cluster. The last run failed',
      );
      await terminal.answer(QUESTION, KEYS.interrupt);
      expect((await terminal.finished()).exitCode).toBe(1);
    });

    it('goes on with the cluster that it has discovered', async () => {
      await k8s.addNode('cp9', { roles: ['control'] });
      const terminal = onTerminal(workspace(), [], {}, 80);
      await terminal.answer('Where do we start?', KEYS.down + KEYS.enter);
      await terminal.answer("cluster's kubeconfig?", k8s.kubeconfig + KEYS.enter);
      await terminal.answer('Which file to write?', KEYS.enter);
      await terminal.answer(QUESTION, KEYS.interrupt);
      expect((await terminal.finished()).screen).toMatch(/^nodes +(\d) +\1 joined/m);
    });

    it('starts from an inventory where there is no topology, even after a wrong path', async () => {
      const repo = workspace({ hosts: '[masters]\ncp1\n' });
      const terminal = onTerminal(repo, [], {}, 80);
      await terminal.answer('Where do we start?', KEYS.enter);
      await terminal.answer('Where is the inventory?', `host${KEYS.enter}`);
      await terminal.waitFor('There is no inventory');
      await terminal.answer('Where do we start?', KEYS.enter);
      await terminal.answer('Where is the inventory?', `~/repo/hosts${KEYS.enter}`);
      await terminal.answer('Which file to write?', KEYS.enter);
      await terminal.answer('Generate its inventory', 'y');
      await terminal.answer('Which GitHub workflows?', KEYS.enter);
      await terminal.answer(QUESTION, KEYS.up + KEYS.enter);
      const { exitCode, screen, raw } = await terminal.finished();
      expect(screen).toContain('Next: Set "kubeconfig" in the topology');
      expect(raw).toMatch(COLOUR);
      expect(exitCode).toBe(0);
      expect(repo.has('topologies/prod.yaml')).toBe(true);
      expect(repo.has('generated/prod/inventory.yaml')).toBe(true);
      expect(repo.has('.github/workflows/cadastre-review.yaml')).toBe(true);
    });
  },
);
