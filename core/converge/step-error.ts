import { CadastreError, messageOf } from '../errors.ts';
import type { Failure } from '../history/record.ts';

/** A step's playbook, OpenTofu or gate said no. */
export class StepError extends CadastreError {
  override readonly name: string = 'StepError';
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(`${whereOf(failure)}:`, failure.message);
    this.failure = failure;
  }
}

export function failureFrom(step: string, error: unknown): Failure {
  return error instanceof StepError ? { ...error.failure, step } : { step, message: messageOf(error) };
}

/** Such as `Step ceph failed at "Install Rook" on cp1`. */
export function whereOf({ step, task, host }: Failure): string {
  return `Step ${step} failed${task ? ` at "${task}"` : ''}${host ? ` on ${host}` : ''}`;
}
