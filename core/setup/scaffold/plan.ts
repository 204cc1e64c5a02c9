import type { FileEdit } from '../../base/files/tree.ts';

/** What `init` does to some files. Paths start at the folder of cadastre.yaml. */
export interface FilePlan {
  readonly edits: readonly FileEdit[];
  /** The same files as they were read. */
  readonly replaced: readonly FileEdit[];
  /** The files that are there already, and are left as they are. */
  readonly kept: readonly string[];
  /** What is left for a person to do. */
  readonly notes: readonly string[];
}

export const NOTHING: FilePlan = { edits: [], replaced: [], kept: [], notes: [] };

export function combined(plans: readonly FilePlan[]): FilePlan {
  return {
    edits: plans.flatMap(({ edits }) => edits),
    replaced: plans.flatMap(({ replaced }) => replaced),
    kept: plans.flatMap(({ kept }) => kept),
    notes: [...new Set(plans.flatMap(({ notes }) => notes))],
  };
}

/** Gives a file, as it was read, another content. Undefined deletes it. */
export function replacing(file: FileEdit, content: Uint8Array | string | undefined): FilePlan {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  return { ...NOTHING, edits: [{ path: file.path, content: bytes }], replaced: [file] };
}

export function keeping(path: string, ...notes: string[]): FilePlan {
  return { ...NOTHING, kept: [path], notes };
}

export function noting(...notes: string[]): FilePlan {
  return { ...NOTHING, notes };
}
