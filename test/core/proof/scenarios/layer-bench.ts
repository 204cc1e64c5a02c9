// A bench of one control node and three workers, of which only the API server is real.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { KUBERNETES } from '../../../support/kubernetes/index.ts';
import type { TestCluster } from '../../../support/kubernetes/test-cluster.ts';
import { describeWith } from '../../../support/requirements.ts';
import { Workspace, workspace } from '../../../support/workspace.ts';

/** A folder of the makers' charts, whose definitions prune any field that a scenario misspells. */
const CHARTS = process.env.CADASTRE_TEST_CHARTS;
export const PATIENTLY = { timeout: 300_000, interval: 500 };

const NODES = `nodes:
  - {name: cp1, roles: [control]}
  - {name: w1, roles: [worker, storage], disks: [vdb]}
  - {name: w2, roles: [worker, storage], disks: [vdb]}
  - {name: w3, roles: [worker, storage], disks: [vdb]}`;

export async function layerBench(k8s: TestCluster, topology: string) {
  await k8s.mark('site', 'lima');
  for (const [index, name] of ['cp1', 'w1', 'w2', 'w3'].entries()) {
    const roles = [index === 0 ? 'control' : 'worker'] as const;
    await k8s.addNode(name, { roles, address: `127.0.1.${index + 1}` });
  }
  const proxy = await k8s.faultProxy();
  onTestFinished(k8s.sweepNamespaces());
  const repo = workspace({
    'topologies/site.yaml': `kubeconfig: ${proxy.kubeconfig}\ncatalog: {terrain: local}\n${NODES}\n${topology}\n`,
  });
  async function play(id: string, seconds?: number) {
    const limit = seconds ? ['--timeout', String(seconds)] : [];
    const [result] = (await repo.json('scenarios', '--play', id, ...limit)).scenarios;
    expect(result.detail).not.toMatch(/could not delete/);
    return [`${result.status}: ${result.detail}`, ...result.evidence].join('\n');
  }
  return { proxy, repo, play };
}

export function describeWithCharts(programs: string[], name: string, suite: () => void) {
  if (CHARTS) describeWith([...KUBERNETES, 'kubectl', 'busybox', ...programs], name, suite);
  else it(name, ({ skip }) => skip('needs CADASTRE_TEST_CHARTS'));
}

/** Installs the definitions of these kinds from a chart's file, without its lines of template. */
export async function defineKinds(k8s: TestCluster, file: string, ...kinds: string[]) {
  const documents = readFileSync(join(CHARTS ?? '', file), 'utf8')
    .replace(/^ *\{\{.*\n/gm, '')
    .split(/^---$/m)
    .filter((document) => kinds.some((kind) => document.includes(`\n    kind: ${kind}\n`)));
  expect(documents).toHaveLength(kinds.length);
  const folder = new Workspace({ 'kinds.yaml': documents.join('\n---\n') });
  await k8s.kubectl('create', '-f', folder.path('kinds.yaml'));
  // `kubectl wait` fails on a definition that has no condition yet.
  await vi.waitFor(() => k8s.kubectl('get', kinds.join(',')), PATIENTLY);
  folder.remove();
}
