// The source of the figures in docs/impact.md. It needs no hosts, and is here for its length.
import { beforeAll, expect, it } from 'vitest';
import { groupBy } from '../../../../../core/base/lists.ts';
import { describeWith } from '../../../../support/requirements.ts';
import {
  CONTROL_PLANE,
  type Comparison,
  compare,
  type Result,
  useControlPlane,
} from './compare.ts';

/** Each feature meets each change twice. */
const CLUSTERS = 238;

/** How the real programs word each reason to refuse. The control node always has a taint. */
const REFUSALS = {
  cpu: /Insufficient cpu/,
  memory: /Insufficient memory/,
  'pod count': /Too many pods/,
  'node selector or affinity': /Pod's node affinity\/selector/,
  taint: /[2-9] node\(s\) had untolerated taint/,
  'volume affinity': /PersistentVolume's node affinity/,
  'host port': /free ports/,
  'anti-affinity': /match pod anti-affinity/,
  "another pod's anti-affinity": /existing pods anti-affinity/,
  'pod affinity': /match pod affinity/,
  spread: /topology spread/,
  budget: /violate the pod's disruption budget/,
  'two budgets': /more than one PodDisruptionBudget/,
};

describeWith(CONTROL_PLANE, `predictions for ${CLUSTERS} random clusters`, () => {
  const k8s = useControlPlane();
  const comparisons: Comparison[] = [];
  const having = (...results: Result[]) =>
    comparisons.filter(({ result }) => results.includes(result));
  const refusedFor = (pattern: RegExp) =>
    comparisons.filter(({ refusals }) => refusals.some((words) => pattern.test(words)));

  beforeAll(async () => {
    for (let seed = 0; seed < CLUSTERS; seed++) comparisons.push(await compare(k8s, seed));
    const groups = groupBy(comparisons, ({ result, failures, report }) => [
      `${result}, with the verdict ${report.verdict}`,
      ...failures,
    ]);
    console.table({
      ...Object.fromEntries([...groups].map(([name, { length }]) => [name, length]).sort()),
      ...Object.fromEntries(
        Object.entries(REFUSALS).map(([name, words]) => [
          `refused: ${name}`,
          refusedFor(words).length,
        ]),
      ),
    });
  });

  it('miss no failure', () => {
    expect(having('missed')).toEqual([]);
  });

  it('raise a false alarm for under 5% of the clusters, with each needless unknown as one', () => {
    const alarms = having('false alarm');
    expect(alarms.length / CLUSTERS, JSON.stringify(alarms)).toBeLessThan(0.05);
  });

  it('name over 90% of the failures, and do not hide behind unknown', () => {
    expect(having('predicted').length / having('predicted', 'unknown').length).toBeGreaterThan(0.9);
  });

  it('meet both outcomes often', () => {
    expect(having('predicted').length).toBeGreaterThan(CLUSTERS / 4);
    expect(having('passed').length).toBeGreaterThan(CLUSTERS / 4);
  });

  it.each(Object.entries(REFUSALS))('meet real refusals for %s', (_name, pattern) => {
    expect(refusedFor(pattern).length).toBeGreaterThan(1);
  });
});
