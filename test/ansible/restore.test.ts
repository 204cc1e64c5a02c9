import { expect, it } from 'vitest';
import { describeWith } from '../support/requirements.ts';
import { callFilter, control, decide, SILENT, worker } from './survey.ts';

const ARCHIVE = { version: '1.33.2', authority: 'ours' };
const stopped = (more = {}) => control([], { cluster: null, ...more });

function restoring(...[hosts, options]: Parameters<typeof decide>) {
  const { plan, problems, topology } = decide(hosts, { ...options, purpose: 'restore' });
  const cadastre = { topology };
  const own = callFilter('cadastre_restore_plan', 'restore_problems', plan, cadastre, ARCHIVE);
  return { plan, problems: [...problems, ...own].join('\n') };
}

describeWith(['ansible-playbook'], 'the plan of a restore', () => {
  it('takes the control nodes that stay, and goes on without a silent worker', () => {
    const halfMade = stopped({ unfinished: 'join' });
    const hosts = { cp1: SILENT, cp2: stopped(), cp3: halfMade, w1: worker(), w2: SILENT, w3: {} };
    const { plan, problems } = restoring(hosts, { retire: ['cp1'] });
    expect(problems).toBe('');
    expect(callFilter('cadastre_restore_plan', 'restore_plan', plan, ARCHIVE)).toMatchObject({
      version: '1.33.2',
      restored: ['cp2', 'cp3'],
      start_over: ['cp3'],
      reinstalled: ['cp3'],
      returning: ['cp2', 'cp3', 'w1'],
    });
  });

  it.each([
    ['cp2 does not answer', { cp1: {}, cp2: SILENT, cp3: {} }, {}],
    ['cp1 trusts another certificate authority', { cp1: stopped({ authority: 'new' }) }, {}],
    ['w1 runs Kubernetes 1.34.0', { cp1: {}, w1: worker({ kubelet_version: '1.34.0' }) }, {}],
    ['cp1 runs Kubernetes 1.32.9', { cp1: stopped({ kubelet_version: '1.32.9' }) }, {}],
    ['belongs to the topology', { cp1: {}, w1: worker({ marker: '{}' }) }, {}],
    ['cp2 holds etcd', { cp1: {}, cp2: stopped() }, { retire: ['cp2'] }],
    [
      'cp3 is in maintenance',
      { cp1: {}, cp2: {}, cp3: SILENT },
      { declared: { cp3: { maintenance: true } } },
    ],
  ])('is refused: %s', (message, hosts, options) => {
    expect(restoring(hosts, options).problems).toContain(message);
  });

  it('never advises a down that would delete the machines', () => {
    const survivor = worker({ authority: 'new' });
    expect(restoring({ cp1: {}, w1: survivor }).problems).toContain('"down --from bootstrap"');
    expect(decide({ cp1: {}, w1: survivor }).problems).toEqual([
      expect.stringContaining('"down --from bootstrap"'),
    ]);
  });

  it('keeps up and backup away until it is finished', () => {
    const { plan, problems } = decide({ cp1: control(['cp1'], { unfinished: 'restore' }) });
    expect(problems).toEqual([expect.stringContaining('A restore was cut short on cp1')]);
    expect(callFilter('cadastre_restore_plan', 'backup_problems', plan)).toHaveLength(1);
  });
});
