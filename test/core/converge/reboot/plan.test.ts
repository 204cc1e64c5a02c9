import { describe, expect, it } from 'vitest';
import type { RebootMark } from '../../../../core/converge/reboot/marks.ts';
import { type Member, planReboot, type Situation } from '../../../../core/converge/reboot/plan.ts';
import { known, unknown } from '../../../../core/systems/kubernetes/observation.ts';

const NAMES = ['cp1', 'cp2', 'cp3', 'w1', 'w2'];
const BEGUN: RebootMark = { began: '2030-01-10T00:00:00Z', boot: 'former', daemons: [] };
const DONE: RebootMark = { ...BEGUN, done: true };
const SILENT = { boot: unknown('No route to host') };

function bootOf(name: string, more = {}) {
  return known({ id: `${name}-boot`, machineId: name, asksForReboot: false, ...more });
}

interface Case extends Partial<Situation> {
  readonly names?: readonly string[];
  readonly chosen?: readonly string[];
  readonly ifNeeded?: boolean;
}

function plan(changes: Record<string, Partial<Member>>, given: Case = {}) {
  const { names = NAMES, chosen = names, ifNeeded, ...more } = given;
  const members = names.map((name) => ({
    name,
    nodeName: name,
    isControl: name.startsWith('cp'),
    inMaintenance: false,
    isReady: true,
    isCordonedByHand: false,
    reported: { id: `${name}-boot`, machineId: name },
    boot: bootOf(name),
    ...changes[name],
  }));
  const situation = { members, size: names.length, now: new Date('2030-01-11'), ...more };
  const { turns, finished } = planReboot(chosen, { nodes: [], ifNeeded }, situation);
  return { turns, finished, order: turns.map(({ member }) => member.name).join(' ') };
}

describe('a rolling reboot', () => {
  it('takes the workers first, and has another control node help each', () => {
    const { order, turns } = plan({});
    expect(order).toBe('w1 w2 cp1 cp2 cp3');
    expect(turns.map(({ helper }) => helper)).toEqual(['cp1', 'cp1', 'cp2', 'cp1', 'cp1']);
  });

  it('takes a node that is not Ready before the others, with no drain', () => {
    const { order, turns } = plan({ cp3: { isReady: false, reported: { machineId: 'cp3' } } });
    expect(order).toBe('cp3 w1 w2 cp1 cp2');
    expect(turns.map(({ drains }) => drains)).toEqual([false, true, true, true, true]);
  });

  it('does not drain the only node', () => {
    expect(plan({}, { names: ['cp1'] }).turns).toMatchObject([{ drains: false, helper: 'cp1' }]);
  });

  it('takes only the hosts that ask, if that is asked', () => {
    const w2 = { boot: bootOf('w2', { asksForReboot: true }) };
    expect(plan({ w2 }, { ifNeeded: true }).order).toBe('w2');
  });

  it('never takes a silent host for one that does not ask', () => {
    expect(() => plan({ w2: SILENT }, { ifNeeded: true })).toThrow('w2 does not answer');
  });

  it("refuses a host that is not the Node's, even a clone of it", () => {
    expect(() => plan({ w1: { boot: bootOf('w1', { id: 'other' }) } })).toThrow('not the machine');
    expect(() => plan({ w1: { isReady: false, boot: bootOf('w2') } })).toThrow('not the machine');
  });

  it('runs no kubectl on a host that is not the control node', () => {
    expect(plan({ cp1: { boot: bootOf('other') } }, { chosen: ['w1'] }).turns).toMatchObject([
      { helper: 'cp2' },
    ]);
  });

  it('refuses the machine that it runs on', () => {
    expect(() => plan({}, { ownBootId: 'cp2-boot' })).toThrow('Cadastre is running on cp2');
  });

  it('refuses to cost etcd a majority that it could keep', () => {
    const cp3 = { isReady: false, inMaintenance: true };
    expect(() => plan({ cp3 }, { chosen: ['w1', 'cp1'] })).toThrow('with cp3 not Ready');
    expect(plan({ cp3 }, { chosen: ['w1'] }).order).toBe('w1');
    expect(plan({ cp3 }, { names: [...NAMES, 'cp4', 'cp5'], chosen: ['cp1'] }).order).toBe('cp1');
    expect(plan({}, { names: ['cp1', 'cp2'] }).order).toBe('cp1 cp2');
  });
});

describe('after a run that stopped', () => {
  const stopped = { w1: { mark: DONE }, w2: { mark: DONE }, cp1: { mark: BEGUN } };

  it('waits for the node that it stopped at, and reboots only the rest', () => {
    const { order, turns } = plan(stopped);
    expect(order).toBe('cp1 cp2 cp3');
    expect(turns[0]).toMatchObject({ hasRebooted: true, drains: false, boot: 'former' });
  });

  it('finishes that node, although it no longer asks', () => {
    expect(plan(stopped, { ifNeeded: true }).order).toBe('cp1');
  });

  it('reboots that node if it never did', () => {
    const { turns } = plan({ cp1: { mark: { ...BEGUN, boot: 'cp1-boot' } } });
    expect(turns[0]).toMatchObject({ hasRebooted: false, drains: true, boot: 'cp1-boot' });
  });

  it('takes no other node while that one is away, unless it is in maintenance', () => {
    const cp1 = { mark: BEGUN, ...SILENT };
    expect(() => plan({ cp1 })).toThrow('cp1 has not returned');
    expect(() => plan({ cp1 }, { chosen: ['w1'] })).toThrow('stopped at cp1');
    expect(plan({ cp1: { ...cp1, inMaintenance: true } }, { chosen: ['w1'] }).order).toBe('w1');
  });

  it('does not count an earlier reboot for a host that asks again, or after a week', () => {
    const w1 = { mark: DONE, boot: bootOf('w1', { asksForReboot: true }) };
    expect(plan({ ...stopped, w1 }).order).toBe('cp1 w1 cp2 cp3');
    const { turns } = plan(stopped, { now: new Date('2030-01-18') });
    expect(turns.map(({ hasRebooted }) => hasRebooted)).toEqual(NAMES.map(() => false));
  });

  it('forgets every finished node once it passes, even one that was not named', () => {
    const cp3 = { mark: BEGUN, inMaintenance: true };
    const { finished } = plan({ w1: { mark: DONE }, w2: { mark: BEGUN }, cp3 }, { chosen: ['w2'] });
    expect(finished.map(({ name }) => name)).toEqual(['w1', 'w2']);
  });

  it('reboots anew when only finished nodes are named', () => {
    expect(plan({ w1: { mark: DONE } }, { chosen: ['w1'] }).turns).toMatchObject([
      { hasRebooted: false, boot: 'w1-boot' },
    ]);
  });
});
