import { count, listOf } from '../core/base/text.ts';
import { formatPath } from '../core/base/yaml/value.ts';
import type { Advice, SizeProposal } from '../core/proof/metrics/advice.ts';
import { describeEvidence } from '../core/proof/metrics/container-sizing.ts';
import type { LayerAdvice, ValueProposal } from '../core/proof/metrics/layer-advice.ts';
import { describeUse, FEWEST_RUNS } from '../core/proof/metrics/sizing.ts';
import { paragraphs } from './format.ts';

const MOST_NAMED = 4;

/** The evidence, what was not judged, and the proposals. */
export function adviceReport(name: string, advice: Advice): string {
  const { verdict, proposals, layers } = advice;
  const proposed = [...proposals.map(sizeLine), ...layers.proposals.map(valueLine)];
  return paragraphs([
    vmLines(name, advice),
    layerLines(name, layers),
    verdict === 'fits' ? ['The sizes that were judged fit.'] : [],
    verdict === 'resize' ? ['Proposed, and not applied:', ...proposed] : [],
  ]);
}

function vmLines(name: string, { runs, evidence }: Advice): string[] {
  if (evidence.length === 0) {
    return [
      `For the Lima VMs, there is too little to go on: ${name} has ${count(runs.length, 'comparable run')}, and a node needs ${FEWEST_RUNS} that measured it.`,
      `A comparable run passed whole on Lima with the same layers, nodes and sizes. "cadastre prove ${name}" makes one.`,
    ];
  }
  const isLoadJudged = evidence.some(({ resource }) => resource === 'cpus');
  return [
    `Evidence for the Lima VMs of ${name}, from ${listOf(runs, 'and', MOST_NAMED)}:`,
    ...evidence.map((sizing) => `  ${describeUse(sizing)}`),
    ...(isLoadJudged ? [] : ['  Too few runs lasted long enough to judge CPUs.']),
  ];
}

function layerLines(name: string, { evidence, unjudged, killed }: LayerAdvice): string[] {
  const judged = [
    `Evidence for the layers of ${name}. It covers only the minutes in which a run was going on:`,
    ...evidence.map((each) => `  ${describeEvidence(each)}`),
  ];
  const left = `Not judged: ${listOf(unjudged)}. A container needs ${FEWEST_RUNS} runs on this cluster that measured it with its present values.`;
  const kills = `Killed for want of memory, and not judged: ${listOf(killed)}.`;
  return [
    ...(evidence.length > 0 ? judged : []),
    ...(unjudged.length > 0 ? [left] : []),
    ...(killed.length > 0 ? [kills] : []),
  ];
}

function sizeLine({ path, nodes, from, to }: SizeProposal): string {
  return `  ${formatPath(path)}: from ${from} to ${to}, for ${listOf(nodes)}`;
}

function valueLine({ layer, setting, containers, path, from, to }: ValueProposal): string {
  const change = `${setting} from ${from ?? 'none'} to ${to}`;
  const byHand = path ? '' : '. Set it by hand: the diff leaves it out';
  return `  ${layer}: ${change}, for ${listOf(containers, 'and', MOST_NAMED)}${byHand}`;
}
