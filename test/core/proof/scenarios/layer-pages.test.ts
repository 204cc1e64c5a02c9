import { expect, it } from 'vitest';
import { KUBERNETES, useCluster } from '../../../support/kubernetes/index.ts';
import { describeWith } from '../../../support/requirements.ts';
import { layerBench } from './layer-bench.ts';

describeWith(KUBERNETES, 'layer-pages', () => {
  const k8s = useCluster();

  it('needs an address and an answer from each page, with TLS or without', async () => {
    const exposition = 'exposition: {mode: lb-ipam, range: 192.0.2.200-192.0.2.220}';
    const { proxy, play } = await layerBench(
      k8s,
      `layers: [gitops, registry]\nstorage: local-path\n${exposition}`,
    );
    const outcome = () => play('layer-pages', 0.001);
    const argo = { kind: 'Service', metadata: { namespace: 'argocd', name: 'argocd-server' } };
    const ports = [
      { name: 'http', port: 80 },
      { name: 'https', port: 443 },
    ];
    await k8s.put({ ...argo, spec: { type: 'LoadBalancer', ports } });
    expect(await outcome()).toMatch(
      /^failed.*Argo CD: its load balancer has given it no address; Registry: there is no Service/,
    );

    const loadBalancer = { ingress: [{ ip: '192.0.2.200' }] };
    await k8s.setStatus({ kind: argo.kind, ...argo.metadata }, { loadBalancer });
    const metadata = { namespace: 'registry', name: 'registry' };
    await k8s.put({ kind: 'Service', metadata, spec: { ports: [{ port: 5000 }] } });
    // The real API server has no pod to ask, and names the Service that it understood.
    expect(await outcome()).toMatch(/^failed.*Argo CD: .*"argocd-server".*Registry: .*"registry"/);

    proxy.inject({ match: /http:registry:5000\/proxy\/v2\/$/, answer: 200 });
    proxy.inject({ match: /argocd-server:443\/proxy\/$/, answer: 502, times: 2 });
    expect(await outcome()).toMatch(/^failed.*Argo CD: \S+ answered 502 to GET \S+$/m);
    proxy.inject({ match: /http:argocd-server:443\/proxy\/$/, answer: 302 });
    expect(await outcome()).toBe('passed: Argo CD and Registry answered through the API server');
  });
});
