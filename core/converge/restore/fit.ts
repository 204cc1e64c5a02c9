// What can be told, with no host asked, of whether an archive can be restored as a topology.
import { CadastreError } from '../../base/errors.ts';
import { quote } from '../../base/text.ts';
import { endpointName } from '../../model/steps/installer.ts';
import type { Topology } from '../../model/topology/topology.ts';
import type { Manifest } from '../backup/contents.ts';
import { requireBuiltInBootstrap } from '../backup/installer.ts';
import type { Target } from '../target.ts';

export function requireFit(target: Target, manifest: Manifest): void {
  requireBuiltInBootstrap(target);
  requireSameTopology(target.topology, manifest);
  requireSameVersion(target.topology, manifest);
  requireSameNetwork(target.topology, manifest);
}

function requireSameTopology({ name, target_kind }: Topology, manifest: Manifest): void {
  if (manifest.topology === name && manifest.target_kind === target_kind) return;
  throw new CadastreError(
    `The archive is of ${quote(manifest.topology)}, target kind ${quote(manifest.target_kind)}, and not of ${name} (${target_kind}).`,
    `Give a backup of ${name}.`,
  );
}

/** The objects in a snapshot are stored as its version writes them, and only an upgrade converts. */
function requireSameVersion({ kubernetes }: Topology, { cluster }: Manifest): void {
  const declared = kubernetes.version;
  if (declared === undefined || `${cluster.version}.`.startsWith(`${declared}.`)) return;
  throw new CadastreError(
    `The archive is of Kubernetes ${cluster.version}, and kubernetes.version is ${declared}.`,
    `Set it to ${cluster.version} for the restore, and upgrade with "up" afterwards.`,
  );
}

/** The snapshot's Nodes, Services and add-ons hold these, and none can change after an install. */
function requireSameNetwork({ network }: Topology, { cluster }: Manifest): void {
  const declared = {
    ...network,
    endpoint: `${endpointName(network)}:${network.control_plane_port}`,
  };
  for (const key of ['pod_subnet', 'service_subnet', 'cni', 'endpoint'] as const) {
    if (cluster[key] === declared[key]) continue;
    throw new CadastreError(
      `The archive's cluster has the ${key} ${quote(cluster[key])}, which cannot become ${declared[key]}.`,
      'Give the topology its former value.',
    );
  }
}
