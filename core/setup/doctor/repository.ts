import { isError } from '../../base/findings/finding.ts';
import { count, foldLineEnds, listOf } from '../../base/text.ts';
import type { Checkout } from '../../model/repository/select.ts';
import { schemaCopy } from '../scaffold/editor-schema.ts';
import { matrixGaps, realTargets, UNSET_ACTION, WORKFLOW_FOLDER } from '../scaffold/workflows.ts';
import { type Check, fine, trouble } from './check.ts';

/** The files that `init` writes: whether they are there, finished and current. */
export async function checkRepository(checkout: Checkout): Promise<Check[]> {
  return [
    checkTopologies(checkout),
    ...(await checkWorkflows(checkout)),
    ...(await checkSchemas(checkout)),
  ];
}

function checkTopologies({ topologyFiles, findings }: Checkout): Check {
  const errors = [...findings, ...topologyFiles.flatMap((entry) => entry.findings)].filter(isError);
  if (errors.length > 0) {
    const files = listOf([...new Set(errors.map(({ file }) => file))]);
    return trouble(
      'topologies',
      true,
      `${count(errors.length, 'error')} in ${files}.`,
      'Run "cadastre validate".',
    );
  }
  if (topologyFiles.length > 0) {
    return fine('topologies', `${count(topologyFiles.length, 'file')}, with no error.`);
  }
  return trouble(
    'topologies',
    false,
    'There is none here.',
    'Run "cadastre init", or "cadastre adopt" on an inventory.',
  );
}

async function checkWorkflows(checkout: Checkout): Promise<Check[]> {
  const { files } = checkout;
  const unset: string[] = [];
  for (const { name } of await files.list(WORKFLOW_FOLDER)) {
    if (
      Buffer.from((await files.read(`${WORKFLOW_FOLDER}/${name}`)) ?? []).includes(UNSET_ACTION)
    ) {
      unset.push(name);
    }
  }
  const fix = 'Replace OWNER/cadastre and the zeros with the repository and commit of a release.';
  const gaps = await matrixGaps(checkout, realTargets(checkout));
  return [
    ...(unset.length > 0
      ? [trouble('workflows', false, `The Action is not named in ${listOf(unset)}.`, fix)]
      : []),
    ...gaps.map(({ problem, remedy }) => trouble('workflows', false, problem, remedy)),
  ];
}

async function checkSchemas({ files }: Checkout): Promise<Check[]> {
  const stale: string[] = [];
  for (const { path, text } of [schemaCopy('topology'), schemaCopy('cadastre')]) {
    const copy = await files.read(path);
    if (copy && foldLineEnds(Buffer.from(copy).toString()) !== text) stale.push(path);
  }
  const fix = 'Delete what is old, and run "cadastre init --workflows none".';
  return stale.length > 0
    ? [trouble('schemas', false, `Of another release: ${listOf(stale)}.`, fix)]
    : [];
}
