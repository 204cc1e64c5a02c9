import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { isMapping } from '../../../../core/base/yaml/value.ts';
import { layerInput, type ReleaseInput } from '../../../../core/systems/helm/input.ts';
import type { Manifest } from '../../../../core/systems/kubernetes/cluster.ts';
import { describeRef, refTo } from '../../../../core/systems/kubernetes/kinds.ts';
import { endedJob, KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { layerRole, type RoleOptions, stack } from '../../../support/layers.ts';
import { describeWith } from '../../../support/requirements.ts';
import { Workspace } from '../../../support/workspace.ts';

/**
 * A folder of the makers' charts, as for `kubernetes.air_gap.charts`. Run this whenever a pin or a
 * value changes.
 */
const CHARTS = process.env.CADASTRE_TEST_CHARTS;

const COMMON = `kubernetes: {air_gap: {charts: ${JSON.stringify(CHARTS)}}}\n`;
const ON_CEPH = `${COMMON}catalog: {terrain: local, profile: dataops}
layers: [dataops, gitops, logs]
nodes:
  - {name: cp1, roles: [control, storage], disks: [vdb, {name: vdc, role: metadata}]}
  - {name: w1, roles: [worker, storage]}
  - {name: w2, roles: [worker, storage]}
`;
const ON_LOCAL_PATH = `${COMMON}layers: [store, metrics]\nstorage: {backend: local-path}\n`;

/**
 * An object as a signal names it, with the StatefulSet that the Prometheus operator would make of
 * it.
 */
function shownBy({ kind, metadata: { name, namespace } }: Manifest) {
  const own = describeRef({
    kind,
    name,
    namespace: kind === 'StorageClass' ? undefined : namespace,
  });
  const operated = kind === 'Prometheus' || kind === 'Alertmanager';
  return operated ? [own, `StatefulSet ${namespace}/${kind.toLowerCase()}-${name}`] : [own];
}

/**
 * The keys among `values` that a chart's defaults do not know. An empty or absent default takes
 * anything.
 */
function unknownKeys(values: unknown, defaults: unknown, path: string[] = []): string[] {
  if (!isMapping(values) || !isMapping(defaults) || Object.keys(defaults).length === 0) return [];
  return Object.entries(values).flatMap(([key, value]) =>
    key in defaults
      ? unknownKeys(value, defaults[key], [...path, key])
      : [[...path, key].join('.')],
  );
}

/** Not among the defaults: for a subchart, or checked in the objects that result. */
const PASSED_ON =
  /^(?:fullnameOverride|grafana\.(?:service\.type|persistence|deploymentStrategy)|cephClusterSpec\..*|loki\.limits_config\.retention_period)$/;

function chartsSuite() {
  const cluster = useCluster({
    reset: false,
    controllers: ['persistentvolumeclaim-protection-controller'],
  });
  const space = new Workspace();
  afterAll(() => space.remove());
  const layers = [ON_CEPH, ON_LOCAL_PATH].flatMap((text) => {
    const layered = stack(text);
    return layered.topology.layers.map((name) => [name, layered] as const);
  });

  async function run(program: string, args: string[], input?: string) {
    const env = { KUBECONFIG: cluster.kubeconfig };
    const { stdout, stderr } = await space.run(program, args, { env, input, reject: true });
    return { stdout: String(stdout), stderr: String(stderr) };
  }

  async function endJobs() {
    for (const job of await cluster.api.list({ kind: 'Job' })) {
      if (!job.status?.succeeded) await cluster.setStatus(refTo('Job', job), endedJob('Complete'));
    }
  }

  /**
   * No pod runs here, so the test ends each hook's Job, and takes away each webhook that has been
   * waited for.
   */
  async function withoutPods<T>(work: (options: RoleOptions) => Promise<T>) {
    let working = true;
    let waiting = false;
    const onEvent: RoleOptions['onEvent'] = (event) => {
      waiting ||= event.event === 'result' && event.outcome === 'retrying';
    };
    const result = work({ onEvent }).finally(() => {
      working = false;
    });
    for (; working; await sleep(500)) {
      await endJobs();
      if (waiting) {
        await cluster.kubectl(
          'delete',
          'validatingwebhookconfigurations,mutatingwebhookconfigurations',
          '--all',
        );
      }
      waiting = false;
    }
    return result;
  }

  async function objectsOf({ name, namespace }: ReleaseInput) {
    const { stdout } = await run('helm', ['get', 'manifest', name, '-n', namespace]);
    const objects = parseAllDocuments(stdout, { uniqueKeys: false }).flatMap(
      (document) => document.toJS() ?? [],
    );
    return objects.map((object) => ({ ...object, metadata: { namespace, ...object.metadata } }));
  }

  /** Helm lets an unknown field pass, and Pod Security only warns of a workload. */
  async function checkStrictly({ namespace }: ReleaseInput, items: unknown[]) {
    const labels = (await cluster.api.get({ kind: 'Namespace', name: namespace }))?.metadata.labels;
    const level = labels?.['pod-security.kubernetes.io/enforce'] ?? 'baseline';
    await cluster.kubectl(
      'label',
      '--overwrite',
      'namespace',
      namespace,
      `pod-security.kubernetes.io/warn=${level}`,
    );
    const strict = [
      'apply',
      '--server-side',
      '--force-conflicts',
      '--dry-run=server',
      '--validate=strict',
      '-f',
      '-',
    ];
    const { stderr } = await run(
      'kubectl',
      strict,
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    );
    expect(stderr).not.toMatch(/PodSecurity|unknown field/);
  }

  it.each(layers)(
    '%s installs, shows its signals, and replays with no change',
    async (name, layered) => {
      const role = layerRole(space, cluster.kubeconfig, layered);
      expect(await withoutPods((options) => role.install(name, options))).toMatchObject({
        failure: undefined,
      });

      const step = layered.step(name);
      const made: string[] = [];
      for (const release of layerInput(layered.topology, step, {
        root: space.root,
        standing: false,
      })?.releases ?? []) {
        const { stdout: defaults } = await run('helm', ['show', 'values', ...release.arguments]);
        const unknown = unknownKeys(release.chart_values, parse(defaults, { uniqueKeys: false }));
        expect(unknown.filter((key) => !PASSED_ON.test(key))).toEqual([]);
        const objects = await objectsOf(release);
        await checkStrictly(release, objects);
        made.push(...objects.flatMap(shownBy));
      }
      expect(made).toEqual(expect.arrayContaining(step.signals.map(describeRef)));
      expect(await role.install(name, { standing: true })).toMatchObject({
        failure: undefined,
        changed: 0,
      });
    },
  );

  it.each(layers.toReversed())('%s is removed', async (name, layered) => {
    const role = layerRole(space, cluster.kubeconfig, layered);
    expect(await withoutPods((options) => role.remove(name, options))).toMatchObject({
      failure: undefined,
    });
    for (const signal of layered.step(name).signals) {
      expect(await cluster.api.get(signal)).toBeUndefined();
    }
  });
}

const NEEDS = [...KUBERNETES, 'kube-controller-manager', 'kubectl', 'helm', 'ansible-playbook'];
if (CHARTS) describeWith(NEEDS, "the makers' charts, in a real API server", chartsSuite);
else it("the makers' charts", ({ skip }) => skip('needs CADASTRE_TEST_CHARTS'));
