import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { describeRef, refTo } from '../../core/cluster/kinds.ts';
import { layerInput } from '../../core/layers/input.ts';
import { isMapping } from '../../core/yaml/value.ts';
import { endedJob, KUBERNETES, useCluster } from '../support/kubernetes/index.ts';
import { layerRole, stack } from '../support/layers.ts';
import { describeWith } from '../support/requirements.ts';
import { Workspace } from '../support/workspace.ts';

/** A folder of the makers' charts, as for `kubernetes.air_gap.charts`. Run this whenever a pin or a value changes. */
const CHARTS = process.env.CADASTRE_TEST_CHARTS;

const COMMON = `kubernetes: {air_gap: {charts: ${JSON.stringify(CHARTS)}}}\n`;
const ON_CEPH = `${COMMON}catalog: {terrain: local, profile: dataops}
layers: [dataops, gitops]
nodes:
  - {name: cp1, roles: [control, storage], disks: [vdb, {name: vdc, role: metadata}]}
  - {name: w1, roles: [worker, storage]}
  - {name: w2, roles: [worker, storage]}
`;
const ON_LOCAL_PATH = `${COMMON}layers: [store, metrics]\nstorage: {backend: local-path}\n`;

/** What the Prometheus operator makes of each resource: a StatefulSet named after its kind and name. */
const OPERATED = ['Prometheus', 'Alertmanager'];

/** The keys among `values` that a chart's defaults do not know. An empty or absent default takes anything. */
function unknownKeys(values: unknown, defaults: unknown, path: string[] = []): string[] {
  if (!isMapping(values) || !isMapping(defaults) || Object.keys(defaults).length === 0) return [];
  return Object.entries(values).flatMap(([key, value]) =>
    key in defaults ? unknownKeys(value, defaults[key], [...path, key]) : [[...path, key].join('.')],
  );
}

/** Passed through as they are, to a subchart or into a resource that the API server checks. */
const PASSED_ON = /^(?:grafana\.(?:service\.type|persistence|deploymentStrategy)|cephClusterSpec\..*)$/;

describe.skipIf(!CHARTS)("the makers' charts", () => {
  describeWith(
    [...KUBERNETES, 'kube-controller-manager', 'kubectl', 'helm', 'ansible-playbook'],
    'in a real API server',
    () => {
      const cluster = useCluster({ reset: false, controllers: ['persistentvolumeclaim-protection-controller'] });
      const space = new Workspace();
      afterAll(() => space.remove());
      const layers = [ON_CEPH, ON_LOCAL_PATH].flatMap((text) => {
        const layered = stack(text);
        return CHARTS ? layered.topology.layers.map((name) => [name, layered] as const) : [];
      });

      async function run(program: string, args: string[], input?: string) {
        const env = { KUBECONFIG: cluster.kubeconfig };
        const { stdout, stderr } = await space.run(program, args, { env, input, reject: true });
        return { stdout: String(stdout), stderr: String(stderr) };
      }

      /** No pod runs here, so the test ends each hook's Job, and takes away each webhook that has been waited for. */
      async function withoutPods<T>(work: (onEvent: (event: object) => void) => Promise<T>) {
        let [working, waiting] = [true, false];
        const result = work((event) => {
          waiting ||= 'outcome' in event && event.outcome === 'retrying';
        }).finally(() => {
          working = false;
        });
        for (; working; await sleep(500)) {
          for (const job of await cluster.api.list({ kind: 'Job' })) {
            if (!job.status?.succeeded) await cluster.setStatus(refTo('Job', job), endedJob('Complete'));
          }
          if (waiting)
            await cluster.kubectl('delete', 'validatingwebhookconfigurations,mutatingwebhookconfigurations', '--all');
          waiting = false;
        }
        return result;
      }

      it.each(layers)('%s installs, shows its signals, and replays with no change', async (name, layered) => {
        const role = layerRole(space, cluster.kubeconfig, layered);
        expect(await withoutPods((onEvent) => role.install(name, { onEvent }))).toMatchObject({ failure: undefined });

        const step = layered.step(name);
        const made: string[] = [];
        for (const release of layerInput(layered.topology, step, { root: space.root, standing: false })?.releases ??
          []) {
          const defaults = parse((await run('helm', ['show', 'values', ...release.arguments])).stdout, {
            uniqueKeys: false,
          });
          expect(unknownKeys(release.chart_values, defaults).filter((key) => !PASSED_ON.test(key))).toEqual([]);

          const { namespace } = release;
          const manifest = (await run('helm', ['get', 'manifest', release.name, '-n', namespace])).stdout;
          const objects = parseAllDocuments(manifest, { uniqueKeys: false }).flatMap(
            (document) => document.toJS() ?? [],
          );
          for (const { kind, metadata } of objects) {
            made.push(
              describeRef({ kind, name: metadata.name, namespace: kind === 'StorageClass' ? undefined : namespace }),
            );
            if (OPERATED.includes(kind)) made.push(`StatefulSet ${namespace}/${kind.toLowerCase()}-${metadata.name}`);
            metadata.namespace ??= namespace;
          }

          // Helm lets an unknown field pass, and Pod Security only warns of a workload.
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
            JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
          );
          expect(stderr).not.toMatch(/PodSecurity|unknown field/);
        }
        expect(made).toEqual(expect.arrayContaining(step.signals.map(describeRef)));
        expect(await role.install(name, { standing: true })).toMatchObject({ failure: undefined, changed: 0 });
      });

      it.each(layers.toReversed())('%s is removed', async (name, layered) => {
        const role = layerRole(space, cluster.kubeconfig, layered);
        expect(await withoutPods(() => role.remove(name))).toMatchObject({ failure: undefined });
        for (const signal of layered.step(name).signals) expect(await cluster.api.get(signal)).toBeUndefined();
      });
    },
  );
});
