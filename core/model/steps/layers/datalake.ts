import type { Topology } from '../../topology/topology.ts';
import { type Layer, phase } from './layer.ts';
import { objectsRelease } from './objects.ts';
import type { Release } from './release.ts';
import { pool, ROOK_API, ROOK_NAMESPACE, rookObject } from './rook.ts';

const OBJECT_STORE = 'datalake';
export const BUCKET_CLASS = 'rook-ceph-bucket';

/** Ceph's object store, and the StorageClass of its buckets. */
export const DATALAKE: Layer = {
  name: 'datalake',
  backend: 'ceph',
  needs: ['sc'],
  signals: [
    {
      apiVersion: ROOK_API,
      kind: 'CephObjectStore',
      namespace: ROOK_NAMESPACE,
      name: OBJECT_STORE,
      ready: phase('Ready', 'Connected'),
    },
  ],
  entrances: [
    {
      title: 'Object store (S3)',
      namespace: ROOK_NAMESPACE,
      service: `rook-ceph-rgw-${OBJECT_STORE}`,
      login: `Create an ObjectBucketClaim of the class ${BUCKET_CLASS}. Its keys are in the Secret of the same name.`,
    },
  ],
  releases,
};

function releases(topology: Topology): Release[] {
  const store = rookObject('CephObjectStore', OBJECT_STORE, {
    metadataPool: pool(topology),
    dataPool: pool(topology),
    preservePoolsOnDelete: true,
    gateway: { port: 80, instances: 1 },
  });
  const buckets = {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: BUCKET_CLASS },
    provisioner: `${ROOK_NAMESPACE}.ceph.rook.io/bucket`,
    parameters: { objectStoreName: OBJECT_STORE, objectStoreNamespace: ROOK_NAMESPACE },
  };
  return [objectsRelease('rook-ceph-datalake', ROOK_NAMESPACE, [store, buckets])];
}
