import { component } from './component.ts';
import { deployment, type Layer } from './layer.ts';
import { privilegedNamespace } from './objects.ts';
import { type Release, STORAGE_CLASSES } from './release.ts';

export const STORAGE_SIMPLE: Layer = {
  name: 'storage-simple',
  backend: 'local-path',
  needs: [],
  signals: [deployment('local-path-storage', 'local-path-provisioner')],
  releases,
};

function releases(): Release[] {
  const namespace = 'local-path-storage';
  const name = 'local-path-provisioner';
  const chart = {
    name,
    repo: 'oci://ghcr.io/rancher/local-path-provisioner/charts',
    version: '0.0.37',
  };
  const values = {
    storageClass: { name: STORAGE_CLASSES['local-path'], defaultClass: true },
    // The chart leaves it at `latest`.
    helperImage: { tag: '1.37' },
  };
  const components = [component(name, name)];
  return [privilegedNamespace(namespace), { name, namespace, chart, values, components }];
}
