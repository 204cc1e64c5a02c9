import type { Environment } from '../../base/environment.ts';
import { isError } from '../../base/findings/finding.ts';
import { count, foldLineEnds, listOf } from '../../base/text.ts';
import type { Checkout } from '../../model/repository/select.ts';
import { schemaCopy } from '../scaffold/editor-schema.ts';
import { type Check, fine, trouble } from './check.ts';
import { checkWorkflows } from './workflows.ts';

/** The files that `init` writes: whether they are there, finished and current. */
export async function checkRepository(checkout: Checkout, env: Environment): Promise<Check[]> {
  return [
    checkTopologies(checkout),
    ...(await checkWorkflows(checkout, env)),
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
