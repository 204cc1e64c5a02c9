// What the built-in playbooks assume. They get these values in the variable `cadastre.internal`.
import type { Network } from '../topology/topology.ts';

/** With an older ansible-core, a templated number reaches kubeadm as text. */
export const OLDEST_ANSIBLE = '2.19';
/** An older Helm cannot take over a namespace that is already there. */
export const OLDEST_HELM = '3.17';
/** The protocol number that marks the bridge CNI's routes, so that they can be found again. */
export const ROUTE_PROTOCOL = 77;

/** Nodes know the API by a name, so that the address behind it can change. */
export function endpointName({ control_plane_endpoint }: Network): string {
  return control_plane_endpoint ?? 'cadastre-api';
}

/** The file on each host that says whose it is. */
export const MARKER_PATH = '/etc/cadastre/marker.json';
