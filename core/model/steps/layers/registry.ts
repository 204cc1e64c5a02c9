import type { Topology } from '../../topology/topology.ts';
import { component } from './component.ts';
import { NO_LOGIN } from './entrance.ts';
import { deployment, type Layer, NEEDS_STORAGE_CLASS } from './layer.ts';
import { objectsRelease } from './objects.ts';
import { type Release, storageClassOf } from './release.ts';

export const REGISTRY: Layer = {
  name: 'registry',
  needs: NEEDS_STORAGE_CLASS,
  signals: [deployment('registry', 'registry')],
  entrances: [
    {
      title: 'Registry',
      namespace: 'registry',
      service: 'registry',
      scheme: 'http',
      page: '/v2/',
      login: NO_LOGIN,
    },
  ],
  releases,
};

/** The claim is a release of its own: the chart's persistence option would make a StatefulSet. */
function releases(topology: Topology): Release[] {
  const claimName = 'registry-images';
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: claimName, namespace: 'registry' },
    spec: {
      storageClassName: storageClassOf(topology),
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '10Gi' } },
    },
  };
  const config = {
    storage: { rootDirectory: '/images' },
    http: { address: '0.0.0.0', port: '5000', compat: ['docker2s2'] },
    log: { level: 'info' },
  };
  const values = {
    fullnameOverride: 'registry',
    // It asks for no password, so the exposition mode does not apply to it.
    service: { type: 'ClusterIP' },
    strategy: { type: 'Recreate' },
    mountConfig: true,
    configFiles: { 'config.json': JSON.stringify(config) },
    extraVolumes: [{ name: 'images', persistentVolumeClaim: { claimName } }],
    extraVolumeMounts: [{ name: 'images', mountPath: config.storage.rootDirectory }],
  };
  const chart = { name: 'zot', repo: 'oci://ghcr.io/project-zot/helm-charts', version: '0.1.122' };
  return [
    objectsRelease(claimName, 'registry', [claim]),
    {
      name: 'registry',
      namespace: 'registry',
      chart,
      values,
      components: [component('registry', 'zot')],
    },
  ];
}
