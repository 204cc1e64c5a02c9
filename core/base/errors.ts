/**
 * The job could not be done. The message names the place and the remedy, and is shown with no stack
 * trace.
 */
export class CadastreError extends Error {
  override readonly name: string = 'CadastreError';
  readonly problem: string;
  readonly remedy: string;

  constructor(problem: string, remedy: string, options?: ErrorOptions) {
    super(`${problem} ${remedy}`, options);
    this.problem = problem;
    this.remedy = remedy;
  }
}

/** For `catch`: a job that could not be done becomes a value, and any other error is passed on. */
export function asFailure(error: unknown): CadastreError {
  if (error instanceof CadastreError) return error;
  throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string'
    ? error.code
    : undefined;
}

const SYSTEM_REMEDIES: Readonly<Record<string, string>> = {
  ENOSPC: 'Check the free space',
  EDQUOT: 'Check the disk quota',
  EACCES: 'Check the permissions',
  EROFS: 'Check that the disk can be written',
};

/**
 * An error's message with its remedy, where it has one. The system's own message names the call and
 * the path.
 */
export function explanationOf(error: unknown): string | undefined {
  if (error instanceof CadastreError) return error.message;
  const remedy = SYSTEM_REMEDIES[codeOf(error) ?? ''];
  return remedy && `${messageOf(error)}. ${remedy}, then try again.`;
}
