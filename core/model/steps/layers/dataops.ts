import type { Topology } from '../../topology/topology.ts';
import { component, scalable } from './component.ts';
import { deployment, type Layer, LONG_TIMEOUT, phase } from './layer.ts';
import { ARGO_CHARTS, copiesOn, type Release, serviceTypeOf, storageClassOf } from './release.ts';

const CLOUDNATIVE_PG = 'https://cloudnative-pg.github.io/charts';

export const DATAOPS: Layer = {
  name: 'dataops',
  needs: ['monitoring', 'registry'],
  signals: [
    deployment('cnpg-system', 'cnpg-cloudnative-pg'),
    {
      apiVersion: 'postgresql.cnpg.io/v1',
      kind: 'Cluster',
      namespace: 'dataops',
      name: 'postgres',
      ready: [{ path: 'status.conditions.Ready.status', equals: ['True'] }],
      failed: phase(
        'Cluster is unrecoverable and needs manual intervention',
        'Cluster has incomplete or invalid image catalog',
      ),
    },
    deployment('dataops', 'workflows-workflow-controller'),
    deployment('dataops', 'workflows-server'),
  ],
  entrances: [
    {
      title: 'Argo Workflows',
      namespace: 'dataops',
      service: 'workflows-server',
      scheme: 'http',
      login:
        'Log in with "Bearer" and a token from "kubectl -n dataops create token ACCOUNT". You get the rights of that service account.',
    },
    {
      title: 'Postgres',
      namespace: 'dataops',
      service: 'postgres-rw',
      scheme: 'postgresql',
      login: { user: 'app', secret: 'postgres-app', passwordKey: 'password', userKey: 'username' },
    },
  ],
  timeout: LONG_TIMEOUT,
  releases,
};

function releases(topology: Topology): Release[] {
  return [
    {
      name: 'cnpg',
      namespace: 'cnpg-system',
      chart: { name: 'cloudnative-pg', repo: CLOUDNATIVE_PG, version: '0.29.0' },
      values: { monitoring: { podMonitorEnabled: true } },
      components: [component('cnpg-cloudnative-pg', 'manager')],
    },
    {
      name: 'postgres',
      namespace: 'dataops',
      chart: { name: 'cluster', repo: CLOUDNATIVE_PG, version: '0.8.1' },
      values: {
        fullnameOverride: 'postgres',
        cluster: {
          instances: copiesOn(topology, 3),
          // A lone instance's disruption budget would block every drain of its node.
          enablePDB: copiesOn(topology, 3) > 1,
          storage: { storageClass: storageClassOf(topology) },
          affinity: { topologyKey: 'kubernetes.io/hostname' },
          monitoring: { enabled: true },
          // These are the defaults. Left out, they are rendered as null, which a server-side apply
          // refuses.
          initdb: { database: 'app', owner: 'app' },
          postgresql: { parameters: { max_connections: '100' } },
        },
      },
      components: [component('postgres', 'postgres', 'cluster')],
    },
    {
      name: 'workflows',
      namespace: 'dataops',
      chart: { name: 'argo-workflows', repo: ARGO_CHARTS, version: '1.0.18' },
      values: {
        fullnameOverride: 'workflows',
        // The full definitions come from a Job that downloads them.
        crds: { full: false },
        images: { pullPolicy: 'IfNotPresent' },
        workflow: { serviceAccount: { create: true } },
        controller: { workflowNamespaces: ['dataops'] },
        server: { serviceType: serviceTypeOf(topology), authModes: ['client'] },
      },
      components: [
        component('workflows-workflow-controller', 'controller', 'controller'),
        scalable('workflows-server', 'argo-server', 'server'),
      ],
    },
  ];
}
