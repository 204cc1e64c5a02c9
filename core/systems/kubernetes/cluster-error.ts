import { CadastreError } from '../../base/errors.ts';
import { type Reading, unknown } from './observation.ts';

export interface ClusterFailure {
  /** The HTTP status, where the server answered. */
  readonly status?: number;
  /**
   * The `reason` of the API server's own Status object, such as `NotFound`. A proxy's error page
   * has none.
   */
  readonly reason?: string;
  /** Whether the API server itself answered, and not a proxy before it. */
  readonly fromApiServer?: boolean;
  /** The system's error code, where the server did not answer. */
  readonly code?: string;
  readonly retryAfterMs?: number;
}

/** A request that the cluster refused, or did not answer. */
export class ClusterError extends CadastreError {
  override readonly name: string = 'ClusterError';
  readonly failure: ClusterFailure;

  constructor(problem: string, remedy: string, failure: ClusterFailure = {}) {
    super(problem, remedy);
    this.failure = failure;
  }
}

/** How a request failed. Any other error is thrown again. */
export function failureOf(error: unknown): ClusterFailure {
  if (error instanceof ClusterError) return error.failure;
  throw error;
}

/** What a probe found, or unknown where the cluster refused it or did not answer. */
export async function orUnknown<T>(probe: Promise<Reading<T>>): Promise<Reading<T>> {
  try {
    return await probe;
  } catch (error) {
    if (error instanceof ClusterError) return unknown(error.problem);
    throw error;
  }
}

/** Whether the server answered, and either side's credentials were not accepted. */
export function isAboutCredentials({ status, code }: ClusterFailure): boolean {
  return status === 401 || code === 'CERT_HAS_EXPIRED';
}
