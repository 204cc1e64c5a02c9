import { component } from './component.ts';
import { deployment, type Layer } from './layer.ts';
import type { Release } from './release.ts';

export const METRICS_SERVER: Layer = {
  name: 'metrics-server',
  needs: [],
  signals: [deployment('kube-system', 'metrics-server')],
  releases,
};

function releases(): Release[] {
  const chart = {
    name: 'metrics-server',
    repo: 'https://kubernetes-sigs.github.io/metrics-server',
    version: '3.13.1',
  };
  // A kubelet that kubeadm set up signs its own serving certificate.
  return [
    {
      name: 'metrics-server',
      namespace: 'kube-system',
      chart,
      values: { args: ['--kubelet-insecure-tls'] },
      components: [component('metrics-server', 'metrics-server')],
    },
  ];
}
