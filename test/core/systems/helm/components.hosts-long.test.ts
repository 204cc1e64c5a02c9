import { expect, it } from 'vitest';
import { type Path, valueAt } from '../../../../core/base/yaml/value.ts';
import { appliedReleasesOf } from '../../../../core/model/steps/applied-releases.ts';
import { combine } from '../../../../core/model/steps/combine.ts';
import { readManifest } from '../../../../core/systems/helm/manifest.ts';
import { sourceOf } from '../../../../core/systems/helm/sources.ts';
import { stack } from '../../../support/layers.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';

const CHARTS = process.env.CADASTRE_TEST_CHARTS;
const TOPOLOGIES = [
  'layers: [dataops, gitops, logs]\nstorage: {backend: ceph}\n',
  'layers: [store, metrics]\nstorage: {backend: local-path}\n',
];
const NODES = 'nodes: [{name: cp1, roles: [control, worker, storage], disks: [sdb]}]\n';

/** Where an operator's resource holds the resources of the container that it makes, by its kind. */
const OPERATED = {
  Prometheus: (name) => ({ [`prometheus-${name} prometheus`]: ['resources'] }),
  Alertmanager: (name) => ({ [`alertmanager-${name} alertmanager`]: ['resources'] }),
  Cluster: (name) => ({ [`${name} postgres`]: ['resources'] }),
  CephCluster: () =>
    Object.fromEntries(
      ['mon', 'mgr', 'osd'].map((daemon) => [
        `rook-ceph-${daemon} ${daemon}`,
        ['resources', daemon],
      ]),
    ),
};

function nested(path: Path, value: unknown) {
  return path.reduceRight((inner, key) => ({ [key]: inner }), value);
}

/** Each container's memory limit and replicas, by `WORKLOAD CONTAINER`. */
function sizesIn({ kind, metadata: { name }, spec }) {
  const operated = Object.entries<Path>(OPERATED[kind]?.(name) ?? {}).map(([key, path]) => [
    key,
    { memory: valueAt(spec, [...path, 'limits', 'memory']) },
  ]);
  const own = (spec?.template?.spec.containers ?? []).map((container) => [
    `${name} ${container.name}`,
    { memory: container.resources?.limits?.memory, replicas: spec.replicas },
  ]);
  return [...operated, ...own];
}

function componentsSuite() {
  const releases = TOPOLOGIES.map((text) => stack(text + NODES))
    .flatMap(({ topology, steps }) => steps.flatMap((step) => appliedReleasesOf(topology, step)))
    .filter(({ components }) => components);

  it.each(releases)('$name', async (release) => {
    const marks = release.components.map((component, index) => ({
      component,
      size: { memory: `${3001 + index}Mi`, ...(component.replicas && { replicas: 7 + index }) },
    }));
    const values = marks
      .flatMap(({ component, size }) => [
        nested([...component.resources, 'limits', 'memory'], size.memory),
        component.replicas ? nested(component.replicas, size.replicas) : {},
      ])
      .reduce(combine, release.values);
    const space = workspace();
    const chart = sourceOf(release, space.root, CHARTS).arguments;
    const options = [`--namespace=${release.namespace}`, '--kube-version=1.35.0', '--values=-'];
    const { stdout } = await space.run('helm', ['template', release.name, ...chart, ...options], {
      input: JSON.stringify(values),
      reject: true,
    });
    const objects = readManifest(String(stdout), new Map());
    const sizes = Object.fromEntries(objects.flatMap(({ body }) => sizesIn(body)));
    for (const { component, size } of marks) {
      expect(sizes).toMatchObject({ [`${component.workload} ${component.container}`]: size });
    }
  });
}

const TITLE = "the values that advise edits, in the makers' charts";
if (CHARTS) describeWith(['helm'], TITLE, componentsSuite);
else it(TITLE, ({ skip }) => skip('needs CADASTRE_TEST_CHARTS'));
