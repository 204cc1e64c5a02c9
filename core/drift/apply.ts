import type { FileEdit } from '../base/files/tree.ts';
import { asItIs, leftovers, untilWritten, writeIfUnchanged } from '../base/files/unchanged.ts';
import type { Git } from '../base/git/git.ts';
import { CONFIG_FILE } from '../model/config/config.ts';
import { protectedPaths } from '../model/repository/regenerate.ts';
import type { Checkout, ValidTopologyFile } from '../model/repository/select.ts';
import { parsedFiles } from '../model/repository/shared-files.ts';
import type { ReadyRefresh } from './plan.ts';
import type { NewEntry, RegistryEntry } from './registry/entry.ts';
import { readRegistry } from './registry/read.ts';
import { appendEntry } from './registry/write.ts';

export interface AppliedRefresh {
  readonly record: RegistryEntry;
  readonly edits: readonly FileEdit[];
}

/**
 * Writes a plan. Where a file that it was made from has changed since, it writes nothing and
 * returns undefined.
 */
export async function applyRefresh(
  { root, configBytes }: Checkout,
  entry: ValidTopologyFile,
  { registry, record, edits, replaced }: ReadyRefresh,
  git: Git,
): Promise<AppliedRefresh | undefined> {
  const generated = edits
    .map(({ path }) => path)
    .filter((path) => path !== registry.file && path !== entry.file);
  const protectedFiles = await protectedPaths(git, entry, generated);
  // If a refresh was killed after writing its registry entry but before the topology, finish it
  // without a second entry.
  const last = registry.entries.findLast(({ topology }) => topology === entry.name);
  const resumed =
    last?.fingerprint === record.fingerprint && leftovers(root, [entry.file]).length > 0
      ? last
      : undefined;
  const due = edits.filter(
    ({ path }) => !protectedFiles.has(path) && !(resumed && path === registry.file),
  );
  const basis = [
    { path: registry.file, content: registry.bytes },
    { path: entry.file, content: entry.bytes },
    ...parsedFiles(entry.shared).map(({ file, bytes }) => ({ path: file, content: bytes })),
    { path: CONFIG_FILE, content: configBytes },
    ...replaced,
  ];
  return (await writeIfUnchanged(root, basis, due))
    ? { record: resumed ?? record, edits: due }
    : undefined;
}

/** Adds an entry to the registry in `file`, whatever has been written there meanwhile. */
export function recordEntry(root: string, file: string, draft: NewEntry): Promise<RegistryEntry> {
  return untilWritten(async () => {
    const basis = asItIs(root, file);
    const { entry, edit } = appendEntry(readRegistry(file, basis.content), draft);
    return (await writeIfUnchanged(root, [basis], [edit])) ? entry : undefined;
  });
}
