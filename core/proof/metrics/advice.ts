import { decodeText } from '../../base/yaml/encoding.ts';
import type { Edit } from '../../base/yaml/splice/edit.ts';
import { SpliceError, spliceYaml } from '../../base/yaml/splice/splice.ts';
import type { Path } from '../../base/yaml/value.ts';
import type { Config } from '../../model/config/config.ts';
import type { ValidTopologyFile } from '../../model/repository/select.ts';
import { activeNodes, namesOf } from '../../model/topology/nodes.ts';
import { formatSize } from '../../model/topology/quantities.ts';
import { unifiedDiff } from '../../review/patch.ts';
import type { RunRecord } from '../../runs/record.ts';
import type { Revision } from '../../runs/revision.ts';
import { adviseOnLayers, type LayerAdvice } from './layer-advice.ts';
import { comparableRuns, type Sizing, sizingsOf } from './sizing.ts';

/** One value of the file to change. */
export interface SizeProposal {
  readonly path: Path;
  readonly resource: Sizing['resource'];
  /** The nodes that take their size from it. */
  readonly nodes: readonly string[];
  readonly from: number | string;
  readonly to: number | string;
}

export interface Advice {
  readonly verdict: 'insufficient' | 'fits' | 'resize';
  /** The ids of the comparable runs. This and the next two are of the Lima VMs. */
  readonly runs: readonly string[];
  readonly evidence: readonly Sizing[];
  readonly proposals: readonly SizeProposal[];
  readonly layers: LayerAdvice;
  /**
   * Of the topology's file. Empty where there is nothing to propose, or where only a person can
   * make the edit.
   */
  readonly diff: string;
}

/** How a topology's Lima VMs and layers should be sized, going by its runs. It changes nothing. */
export function adviseOn(
  entry: ValidTopologyFile,
  { catalog }: Config,
  history: readonly RunRecord[],
  revision: Revision,
): Advice {
  const runs = comparableRuns(entry.topology, catalog, history);
  const evidence = sizingsOf(entry.topology, runs);
  const proposals = (['cpus', 'memory'] as const).flatMap((resource) =>
    proposalsFor(entry, resource, evidence),
  );
  const layers = adviseOnLayers(entry, catalog, history, revision);
  const all = [...proposals, ...layers.proposals];
  const judged = all.length > 0 ? 'resize' : 'fits';
  const verdict = evidence.length + layers.evidence.length > 0 ? judged : 'insufficient';
  return {
    verdict,
    runs: runs.map(({ id }) => id),
    evidence,
    proposals,
    layers,
    diff: diffOf(
      entry,
      all.flatMap(({ path, to }): Edit[] => (path ? [{ op: 'set', path, value: to }] : [])),
    ),
  };
}

/**
 * A size is changed where the file sets it, so nodes that share a size get the largest that any of
 * them needs.
 */
function proposalsFor(
  { topology, declared }: ValidTopologyFile,
  resource: Sizing['resource'],
  evidence: readonly Sizing[],
): SizeProposal[] {
  const own = (declared.nodes ?? []).flatMap((node, index) =>
    node?.resources?.[resource] === undefined
      ? []
      : [{ path: ['nodes', index, 'resources', resource], nodes: [node.name] }],
  );
  const apart = new Set(own.flatMap(({ nodes }) => nodes));
  const shared = {
    path: ['resources', resource],
    nodes: namesOf(activeNodes(topology)).filter((name) => !apart.has(name)),
  };
  const sizings = new Map(
    evidence.filter((each) => each.resource === resource).map((each) => [each.node, each]),
  );
  const written = (amount: number): number | string =>
    resource === 'memory' ? formatSize(amount) : amount;
  return [shared, ...own].flatMap(({ path, nodes }) => {
    const known = nodes.flatMap((name) => sizings.get(name) ?? []);
    const has = known[0]?.has ?? 0;
    // A node that was not measured may need all that it has.
    const wants = Math.max(
      known.length < nodes.length ? has : 0,
      ...known.map((each) => each.wants),
    );
    return wants === has ? [] : [{ path, resource, nodes, from: written(has), to: written(wants) }];
  });
}

function diffOf({ file, bytes }: ValidTopologyFile, edits: readonly Edit[]): string {
  if (edits.length === 0) return '';
  try {
    const hunks = unifiedDiff(
      decodeText(bytes).text,
      decodeText(spliceYaml(file, bytes, edits)).text,
    );
    return `--- a/${file}\n+++ b/${file}\n${hunks}\n`;
  } catch (error) {
    if (error instanceof SpliceError) return '';
    throw error;
  }
}
