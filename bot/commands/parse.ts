import { type Invocation, parseInvocation } from '../../core/systems/github/invocation.ts';
import { COMMANDS } from './table.ts';

export function parseCommand(body: string): Invocation | undefined {
  return parseInvocation(body, COMMANDS);
}
