import type { Topology } from '../../topology/topology.ts';
import { component, scalable } from './component.ts';
import { deployment, type Layer, NEEDS_STORAGE_CLASS } from './layer.ts';
import { ARGO_CHARTS, type Release, serviceTypeOf } from './release.ts';

export const GITOPS: Layer = {
  name: 'gitops',
  needs: NEEDS_STORAGE_CLASS,
  signals: [deployment('argocd', 'argocd-server')],
  entrances: [
    {
      title: 'Argo CD',
      namespace: 'argocd',
      service: 'argocd-server',
      port: 'https',
      login: { user: 'admin', secret: 'argocd-initial-admin-secret', passwordKey: 'password' },
    },
  ],
  releases,
};

function releases(topology: Topology): Release[] {
  const chart = { name: 'argo-cd', repo: ARGO_CHARTS, version: '10.1.1' };
  const values = { server: { service: { type: serviceTypeOf(topology) } } };
  const components = [
    scalable('argocd-server', 'server', 'server'),
    scalable('argocd-repo-server', 'repo-server', 'repoServer'),
    component('argocd-application-controller', 'application-controller', 'controller'),
    component('argocd-redis', 'redis', 'redis'),
  ];
  return [{ name: 'argocd', namespace: 'argocd', chart, values, components }];
}
