import type { BalancerMode, Network } from './topology.ts';

/** What a mode of `control_plane_lb` implies. The playbooks get this as it is. */
export interface BalancerTraits {
  /** Whether the control nodes themselves hold a virtual address, which they announce by ARP. */
  readonly virtual: boolean;
  readonly kube_vip: boolean;
  /** Whether kube-vip also spreads the requests over the control nodes, with IPVS. */
  readonly ipvs: boolean;
}

const BALANCERS: Readonly<Record<BalancerMode, BalancerTraits>> = {
  'kube-vip-arp': { virtual: true, kube_vip: true, ipvs: false },
  'kube-vip-lb': { virtual: true, kube_vip: true, ipvs: true },
  keepalived: { virtual: true, kube_vip: false, ipvs: false },
  external: { virtual: false, kube_vip: false, ipvs: false },
};

/** With no balancer, as with an external one, the nodes run nothing. */
export function balancerOf({ control_plane_lb }: Network): BalancerTraits {
  return BALANCERS[control_plane_lb?.mode ?? 'external'];
}
