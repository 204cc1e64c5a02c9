import { describe, expect, it } from 'vitest';
import { valueAt } from '../../../../core/base/yaml/value.ts';
import { BUILT_IN_STEPS } from '../../../../core/model/steps/built-in.ts';
import { isFoundation } from '../../../../core/model/steps/catalog.ts';
import { releasesOf } from '../../../../core/model/steps/releases.ts';
import { layerInput, layerRemoval } from '../../../../core/systems/helm/input.ts';
import { stack } from '../../../support/layers.ts';
import { CLEAN, edited } from '../../../support/model.ts';
import { workspace } from '../../../support/workspace.ts';

const EVERYTHING = 'layers: [metrics, gitops, dataops, logs]\n';
const CEPH = `${EVERYTHING}nodes:
  - {name: cp1, roles: [control], disks: [sdb]}
  - {name: w1, disks: [sdb, /dev/sdc, {name: /dev/disk/by-id/nvme-1, role: metadata}]}
  - {name: w2, disks: [/dev/disk/by-id/ata-2]}
  - {name: w3}
  - {name: w4, disks: [sdb], retire: true}
`;

function inputOf(
  name: string,
  text: string,
  { config = '', root = '/nowhere', standing = false } = {},
) {
  const { topology, step } = stack(text, config);
  return layerInput(topology, step(name), { root, standing });
}

function valuesOf(layer: string, text: string, path: string) {
  const steps = path.split('.').map((key) => (/^\d+$/.test(key) ? Number(key) : key));
  return valueAt(inputOf(layer, text)?.releases.at(-1)?.chart_values, steps);
}

function releasesIn(text: string) {
  const { topology, steps } = stack(text);
  return new Map(
    steps
      .filter(({ kind }) => kind === 'layer')
      .map((step) => [step.name, releasesOf(topology, step) ?? []]),
  );
}

describe('the built-in layers', () => {
  it('all have releases, each with a name of its own and a pinned chart', () => {
    const layers = new Map([...releasesIn(CEPH), ...releasesIn(CLEAN + EVERYTHING)]);
    expect([...layers.keys()].sort()).toEqual(
      Object.keys(BUILT_IN_STEPS)
        .filter((name) => !isFoundation(name))
        .sort(),
    );
    for (const releases of layers.values()) expect(releases).not.toEqual([]);
    const releases = [...layers.values()].flat();
    expect(new Set(releases.map(({ name }) => name)).size).toBe(releases.length);
    for (const { chart } of releases) {
      if ('name' in chart) expect(chart.version).toMatch(/^v?\d+\.\d+\.\d+$/);
    }
  });

  it.each([
    [CEPH, 'rook-ceph-block-replicated'],
    [CLEAN + EVERYTHING, 'local-path'],
  ])("claim only the backend's storage class", (text, storageClass) => {
    const claims = JSON.stringify([...releasesIn(text).values()]).matchAll(
      /"storageClass(?:Name)?":"([^"]+)"/g,
    );
    expect([...claims].map(([, name]) => name)).toEqual(Array(6).fill(storageClass));
  });

  it.each([
    ['lb-ipam', 'LoadBalancer'],
    ['nodeport', 'NodePort'],
    ['none', 'ClusterIP'],
  ])('follow the exposition mode %s, but for the registry', (mode, type) => {
    const text = edited(CLEAN, 'nodeport', mode) + EVERYTHING;
    expect(valuesOf('gitops', text, 'server.service.type')).toBe(type);
    expect(valuesOf('monitoring', text, 'grafana.service.type')).toBe(type);
    expect(valuesOf('dataops', text, 'server.serviceType')).toBe(type);
    expect(valuesOf('registry', text, 'service.type')).toBe('ClusterIP');
  });

  it("give way to a repository's playbook or chart", () => {
    const text = `${CLEAN}layers: [gitops]`;
    expect(
      inputOf('gitops', text, { config: 'steps: {gitops: {playbook: own.yaml}}' }),
    ).toBeUndefined();
    expect(inputOf('bootstrap', text)).toBeUndefined();
    const own = inputOf('gitops', text, {
      config: 'steps: {gitops: {chart: {name: a/flux, namespace: f}}}',
      standing: true,
    });
    expect(own).toMatchObject({
      may_be_foreign: false,
      releases: [{ name: 'gitops', arguments: ['a/flux'] }],
    });
  });
});

describe('Ceph', () => {
  it('takes the declared disks of the storage nodes that stay, and no other', () => {
    expect(valuesOf('ceph', CEPH, 'cephClusterSpec.storage')).toEqual({
      useAllNodes: false,
      useAllDevices: false,
      nodes: [
        {
          name: 'w1',
          devices: [{ name: 'sdb' }, { name: 'sdc' }],
          config: { metadataDevice: '/dev/disk/by-id/nvme-1' },
        },
        { name: 'w2', devices: [{ name: '/dev/disk/by-id/ata-2' }] },
      ],
    });
  });

  it('uses storage.metadata_device on every node where none lists its own', () => {
    const text = `${edited(CEPH, ', {name: /dev/disk/by-id/nvme-1, role: metadata}', '')}storage: {metadata_device: nvme0n1}`;
    for (const index of [0, 1]) {
      expect(valuesOf('ceph', text, `cephClusterSpec.storage.nodes.${index}.config`)).toEqual({
        metadataDevice: 'nvme0n1',
      });
    }
  });

  it('keeps as many copies as it has nodes with disks, up to three', () => {
    const size = (text: string) => valuesOf('sc', text, 'objects.0.spec.replicated.size');
    expect(size(CEPH)).toBe(2);
    expect(
      size(edited(edited(CEPH, '{name: w3}', '{name: w3, disks: [sdb]}'), ', retire: true', '')),
    ).toBe(3);
  });

  it('is refused with no disk at all, unless it stands already or is being removed', () => {
    const bare = 'layers: [store]';
    expect(() => inputOf('ceph', bare)).toThrow(
      'Ceph takes only declared disks, and prod declares none.',
    );
    expect(inputOf('ceph', bare, { standing: true })).toMatchObject({ may_be_foreign: true });
    const { topology, step } = stack(bare);
    expect(layerRemoval(topology, step('ceph'))?.releases).toHaveLength(4);
  });
});

describe("a chart's source", () => {
  const mirrored = (charts: string) =>
    `${CLEAN}layers: [gitops]\nkubernetes: {air_gap: {charts: "${charts}"}}\n`;
  const sourceOf = (text: string, root?: string) => inputOf('gitops', text, { root })?.releases[0];

  it("is its makers' repository or a mirror, which changes nothing that is installed", () => {
    const sources = [
      `${CLEAN}layers: [gitops]`,
      mirrored('https://mirror.invalid/helm'),
      mirrored('oci://mirror.invalid/helm/'),
    ].map((text) => sourceOf(text));
    expect(sources.map((source) => source?.arguments.join(' '))).toEqual([
      'argo-cd --repo=https://argoproj.github.io/argo-helm --version=10.1.1',
      'argo-cd --repo=https://mirror.invalid/helm --version=10.1.1',
      'oci://mirror.invalid/helm/argo-cd --version=10.1.1',
    ]);
    expect(new Set(sources.map((source) => source?.identity)).size).toBe(1);
  });

  it('is an archive or a folder in an air-gap folder, known by its content', () => {
    const space = workspace();
    const source = () => sourceOf(mirrored('charts'), space.root);
    expect(source).toThrow(
      'Run "helm pull argo-cd --repo=https://argoproj.github.io/argo-helm --version=10.1.1"',
    );
    space.write({ 'charts/argo-cd/templates/a.yaml': 'one' });
    const before = source();
    expect(before?.arguments).toEqual([space.path('charts/argo-cd')]);
    space.write({ 'charts/argo-cd/templates/a.yaml': 'two' });
    expect(source()?.identity).not.toBe(before?.identity);
    space.write({ 'charts/argo-cd-10.1.1.tgz': '' });
    expect(source()?.arguments).toEqual([space.path('charts/argo-cd-10.1.1.tgz')]);
  });

  it('has the version that layer_versions gives', () => {
    const pinned = (version: string) =>
      sourceOf(`${CLEAN}layers: [gitops]\nvars: {layer_versions: {argocd: ${version}}}`);
    expect(pinned('9.0.0')?.arguments).toContain('--version=9.0.0');
    expect(() => pinned('[9]')).toThrow('layer_versions.argocd is not a version.');
  });
});

it('has Helm wait for a chart step that has no signal, under a name that Helm takes', () => {
  const config =
    'steps: {my_web: {timeout: 60, chart: {name: web, repo: "oci://mirror.invalid", version: 1.2.3, namespace: web}}}';
  expect(inputOf('my_web', `${CLEAN}layers: [my_web]`, { config })).toMatchObject({
    wait: true,
    repair: false,
    timeout: 60,
    releases: [{ name: 'my-web', arguments: ['oci://mirror.invalid/web', '--version=1.2.3'] }],
  });
});
