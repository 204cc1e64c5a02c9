import { resolve } from 'node:path';
import { sameBytes } from '../../core/base/files/files.ts';
import type { FileEdit } from '../../core/base/files/tree.ts';
import { asItIs, untilWritten, writeIfUnchanged } from '../../core/base/files/unchanged.ts';
import { isError } from '../../core/base/findings/finding.ts';
import { listOf, printable } from '../../core/base/text.ts';
import { CONFIG_FILE } from '../../core/model/config/config.ts';
import { sharedPathsOf } from '../../core/model/repository/repository.ts';
import { type Checkout, openCheckout } from '../../core/model/repository/select.ts';
import { sameSources } from '../../core/model/repository/shared-files.ts';
import { namesOf } from '../../core/model/topology/nodes.ts';
import {
  type Adoption,
  type AdoptRequest,
  adopt as adoptInventory,
} from '../../core/setup/adopt/adopt.ts';
import type { RoleSources } from '../../core/setup/adopt/roles.ts';
import { inputsOf } from '../../core/setup/adopt/sources.ts';
import { adoptionLines } from '../adoption-report.ts';
import { openConfigured } from '../checkout.ts';
import { paletteOf } from '../format.ts';
import { interruptible } from '../interrupt.ts';
import { mayReplace, outputFile, requireUnchanged } from '../output-file.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { fitted } from '../wrap.ts';

interface AdoptFlags extends Partial<RoleSources> {
  readonly output?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

const MEND =
  'The inventory states a value that breaks a rule. Correct it in the key and in its variable. If the cluster really runs so, make that key "unknown", or remove the range.';

export async function adopt(
  shell: Shell,
  sources: readonly string[],
  options: AdoptFlags,
): Promise<ExitCode> {
  const { output, yes, json, ...roles } = options;
  const shared = sharedPathsOf(await openConfigured(shell));
  const file = outputFile(shell, output, [
    ...shared,
    ...inputsOf(sources.map((source) => resolve(shell.cwd, source))),
  ]);
  const seen = file === undefined ? undefined : asItIs(shell.cwd, file);
  if (
    file &&
    !(await mayReplace(shell, file, yes, 'Name another file, or pass --yes to replace it.'))
  ) {
    return 1;
  }

  const request = {
    sources,
    roles,
    file: file ?? 'adopted.yaml',
    inRepository: file?.startsWith('../') === false,
  };
  const { adoption, written } = await interruptible(shell, (signal) =>
    untilWritten(() => adoptAndWrite(shell, request, seen, signal)),
  );
  const { text, topology, edits: _edits, ...report } = adoption;
  const isInvalid = adoption.findings.some(isError);

  if (json) {
    const files = { file: file ?? null, written: written.map(({ path }) => path) };
    shell.printJson({
      name: topology.name,
      ...files,
      nodes: namesOf(topology.nodes),
      ...report,
      text,
    });
  } else if (file) {
    const next = isInvalid ? MEND : await nextStep(shell, topology.name);
    const lines = [printable(`Wrote ${file}.`), ...adoptionLines(adoption, paletteOf(shell)), next];
    shell.print(fitted(lines.join('\n'), shell.columns));
  } else {
    shell.print(text.trimEnd());
    shell.note(adoptionLines(adoption, paletteOf(shell)).join('\n'));
  }
  return isInvalid || adoption.differences.length > 0 ? 1 : 0;
}

/**
 * The proof rests on cadastre.yaml and on the other topologies. If they change meanwhile, nothing is
 * written and the result is undefined. `seen` is the file of `-o` as it was at the start.
 */
async function adoptAndWrite(
  shell: Shell,
  request: AdoptRequest,
  seen: FileEdit | undefined,
  signal: AbortSignal,
): Promise<{ adoption: Adoption; written: FileEdit[] } | undefined> {
  const { cwd, env } = shell;
  const checkout = await openConfigured(shell);
  const adoption = await adoptInventory(checkout, request, { cwd, env, signal });
  if (!seen) return { adoption, written: [] };
  const written = [...adoption.edits, { path: seen.path, content: Buffer.from(adoption.text) }];
  const added = adoption.edits.filter(({ path }) => path !== CONFIG_FILE);
  const basis = [seen, ...added.map(({ path }) => ({ path, content: undefined }))];
  const isCurrent = async (): Promise<boolean> =>
    isSameRepository(checkout, await openCheckout(cwd));
  if (await writeIfUnchanged(cwd, basis, written, { isCurrent })) return { adoption, written };
  requireUnchanged(shell, seen);
  shell.note('The repository has changed since it was read. Proving again.');
  return undefined;
}

function isSameRepository(before: Checkout, now: Checkout): boolean {
  return (
    sameBytes(before.configBytes, now.configBytes) &&
    before.topologyFiles.length === now.topologyFiles.length &&
    before.topologyFiles.every((old) => now.topologyFiles.some((entry) => sameSources(old, entry)))
  );
}

async function nextStep({ cwd }: Shell, name: string): Promise<string> {
  const { topologies, config } = await openCheckout(cwd);
  if (topologies.has(name)) {
    return 'Next: "cadastre generate", then "cadastre init" for the workflows.';
  }
  return `Commands find it by its path alone, until it is where ${listOf(config.topologies, 'or')} matches.`;
}
