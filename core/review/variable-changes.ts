import { forEachLeaf, isMapping, type Value, type Variables } from '../base/yaml/value.ts';
import { groupVariables } from '../model/generate/inventory.ts';
import { configuredVariables } from '../model/resolve/resolve.ts';
import { stepsOf } from '../model/steps/graph.ts';
import { defaultReleasesOf } from '../model/steps/releases.ts';
import { usesBuiltInPlaybooks } from '../model/steps/work.ts';
import { namesOf } from '../model/topology/nodes.ts';
import { type Change, change } from './change.ts';
import { variableSummary } from './differences.ts';
import { namesIn } from './machines.ts';
import type { Side } from './pairs.ts';

/** The variables of Ansible itself, and of the built-in roles that act on the hosts. */
const HOST_VARIABLE =
  /^(?:ansible|apiserver|balancer|bridge|cilium|control_plane|etcd|hardening|kubeadm|kubeconfig|node|reset|retire)_/;

/** How the variables of every host change, less those that only an added layer reads. */
export function variableChanges(before: Side, after: Side): Change[] {
  const ofNewLayers = newLayerVariables(before, after);
  const others: Variables = Object.fromEntries(
    Object.entries(after.topology.vars).filter(([name]) => !ofNewLayers.has(name)),
  );
  const summary = variableSummary(before.topology.vars, others);
  return summary
    ? [change('variables', `Among the variables of every host, this ${summary}.`)]
    : [];
}

/** The new variables that cadastre.yaml gives with an added layer, and no other step may read. */
function newLayerVariables(before: Side, after: Side): Set<string> {
  const { topology, config } = after;
  const withOldLayers = configuredVariables(
    { ...topology, layers: before.topology.layers },
    config,
  );
  const names = Object.keys(configuredVariables(topology, config)).filter(
    (name) => !Object.hasOwn(withOldLayers, name) && !Object.hasOwn(before.topology.vars, name),
  );
  if (names.length === 0) return new Set();
  const reachesKeptSteps = readerTest(before, after);
  return new Set(names.filter((name) => !reachesKeptSteps(name, topology.vars[name])));
}

function readerTest(before: Side, after: Side): (name: string, value?: Value) => boolean {
  const { topology } = before;
  const steps = stepsOf(topology, before.config.catalog);
  const releases = namesOf(steps.flatMap((step) => defaultReleasesOf(topology, step) ?? []));
  const known = new Set(Object.keys(groupVariables(topology)));
  forEachLeaf([topology.vars, topology.nodes.map(({ vars }) => vars), steps], [], (leaf) => {
    for (const name of namesIn(leaf)) known.add(name);
  });
  const prefixes = after.topology.layers
    .filter((layer) => !topology.layers.includes(layer))
    .map((layer) => `${layer.replaceAll('-', '_')}_`);
  const hasOwnPlaybooks = !steps.every(usesBuiltInPlaybooks);

  return (name, value) => {
    if (HOST_VARIABLE.test(name) || known.has(name)) return true;
    if (/^layer_(?:values|versions|take_over)$/.test(name)) {
      const named = isMapping(value) ? Object.keys(value) : [value].flat();
      return named.some((release) => typeof release !== 'string' || releases.includes(release));
    }
    // A repository's playbook may read any variable, so only one named after the layer is its own.
    return hasOwnPlaybooks && !prefixes.some((prefix) => name.startsWith(prefix));
  };
}
