import { randomBytes } from 'node:crypto';

/** What a run's id says of it, so that a reader can choose records without opening them. */
export interface RunName {
  readonly started: Date;
  readonly topology: string;
  readonly command: string;
}

/** Any other command, such as one of a later release, may change whether a topology is converged. */
const HARMLESS = ['prove', 'backup', 'reboot'];

/** A copy of a record has more after the id, such as ` (1)` or `.sync-conflict`. */
const ID = /^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)-(.+?)-([a-z]+)-(?:[0-9a-f]+$|[0-9a-f]{4}[ .])/;

/** Such as `20260608T162049Z-prod-up-3fa9`. */
export function newRunId(topology: string, command: string, time: Date): string {
  return [
    time.toISOString().replace(/[-:]|\.\d+/g, ''),
    topology,
    command,
    randomBytes(2).toString('hex'),
  ].join('-');
}

export function parseRunId(id: string): RunName | undefined {
  const [, year, month, dayAndHour, minute, second, topology, command] = ID.exec(id) ?? [];
  if (!topology || !command) return undefined;
  const started = new Date(`${year}-${month}-${dayAndHour}:${minute}:${second}`);
  return { started, topology, command };
}

export function mayChange({ topology, command }: RunName, name: string): boolean {
  return topology === name && !HARMLESS.includes(command);
}
