// Writes, updates and removes a repository's copy of the Action.
import { join } from 'node:path';
import { CadastreError } from '../../base/errors.ts';
import { diskTree, statIfAny } from '../../base/files/disk.ts';
import { Files, sameBytes } from '../../base/files/files.ts';
import { asItIs } from '../../base/files/unchanged.ts';
import { listOf } from '../../base/text.ts';
import { compareVersions } from '../../model/versions/compare.ts';
import { cadastreVersion } from '../../package-files.ts';
import { actionFiles, CHECKSUMS, readChecksums, sha256 } from './action-files.ts';
import { combined, type FilePlan, keeping, NOTHING, replacing } from './plan.ts';

/** A copy as it is on the disk. */
interface Copy {
  /** The way to it from the folder of cadastre.yaml. */
  readonly folder: string;
  readonly files: ReadonlyMap<string, Uint8Array | undefined>;
  /** Of the files as `init` wrote them. Undefined where it wrote none. */
  readonly checksums: ReadonlyMap<string, string> | undefined;
}

type Contents = ReadonlyMap<string, Uint8Array>;

/** Makes the copy that of this version, unless someone has edited it or it is of a later one. */
export async function updateCopy(root: string, folder: string): Promise<FilePlan> {
  const [copy, wanted] = await Promise.all([readCopy(root, folder), actionFiles()]);
  if (!copy.checksums && editedFiles(copy, wanted).length > 0) {
    throw new CadastreError(
      `${folder} holds files that "cadastre init" did not write.`,
      'Move them, or give --action. Nothing was written.',
    );
  }
  const reason = whyHeld(copy, wanted);
  if (reason) return keeping(folder, reason);
  const plan = turnInto(copy, wanted);
  return plan.edits.length > 0 ? plan : keeping(folder);
}

/** Whether there is a copy that `updateCopy` would leave at its version. */
export async function isHeld(root: string, folder: string): Promise<boolean> {
  const copy = await readCopy(root, folder);
  return copy.checksums !== undefined && whyHeld(copy, await actionFiles()) !== undefined;
}

/** Deletes a copy that no workflow uses, unless someone has edited it. */
export async function removeCopy(root: string, folder: string): Promise<FilePlan> {
  const copy = await readCopy(root, folder);
  if (!copy.checksums) return NOTHING;
  return editedFiles(copy, new Map()).length > 0
    ? keeping(folder, `No workflow uses ${folder} now. It has your edits, so delete it yourself.`)
    : turnInto(copy, new Map());
}

async function readCopy(root: string, folder: string): Promise<Copy> {
  const place = join(root, folder);
  const paths = statIfAny(place) ? await new Files(diskTree(place)).walk('') : [];
  const files = new Map(paths.map((path) => [path, asItIs(place, path).content]));
  const listing = files.get(CHECKSUMS);
  return { folder, files, checksums: listing && readChecksums(listing) };
}

function whyHeld(copy: Copy, wanted: Contents): string | undefined {
  // Files of two versions do not work together, so one edit holds back the whole update.
  const edited = editedFiles(copy, wanted);
  if (edited.length > 0) {
    return `${copy.folder} is not updated, because of your edits to ${listOf(edited, 'and', 3)}. To drop them, delete that folder and run "cadastre init" again.`;
  }
  const version = versionOf(copy);
  return version && compareVersions(version, cadastreVersion()) > 0
    ? `${copy.folder} holds Cadastre ${version}, which is later than this one. Upgrade your own.`
    : undefined;
}

/** A file that is as wanted is no edit, even if an update was killed before it could say so. */
function editedFiles({ files, checksums }: Copy, wanted: Contents): string[] {
  return [...files].flatMap(([path, bytes]) => {
    const isCadastres = path !== CHECKSUMS && (checksums?.has(path) || wanted.has(path));
    const isAsWritten = bytes && sha256(bytes) === checksums?.get(path);
    return isCadastres && !isAsWritten && !sameBytes(bytes, wanted.get(path)) ? [path] : [];
  });
}

/** Files that `init` never wrote stay. */
function turnInto({ folder, files, checksums }: Copy, wanted: Contents): FilePlan {
  const written = [...files.keys()].filter((path) => path === CHECKSUMS || checksums?.has(path));
  return combined(
    [...new Set([...wanted.keys(), ...written])]
      .filter((path) => !sameBytes(files.get(path), wanted.get(path)))
      .map((path) =>
        replacing({ path: `${folder}/${path}`, content: files.get(path) }, wanted.get(path)),
      ),
  );
}

function versionOf({ files }: Copy): string | undefined {
  const manifest = Buffer.from(files.get('package.json') ?? []).toString();
  return /"version": "([\w.+-]+)"/.exec(manifest)?.[1];
}
