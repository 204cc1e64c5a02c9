import { InvalidArgumentError } from '@commander-js/extra-typings';

// The help of what several commands take.
export const TOPOLOGY = 'a name or a path (default: the active one)';
export const KUBECONFIG =
  "the cluster's kubeconfig (default: the topology's, the fetched one, $KUBECONFIG)";
export const BENCH = "act on the topology's projection on Lima, NAME-bench";
export const JSON_OUTPUT = 'print JSON';
export const JOBS = 'how many steps may run at once (default: 4)';
export const IMAGE = 'a BusyBox image that the nodes can pull';

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) {
    throw new InvalidArgumentError('Give a whole number, 1 or more.');
  }
  return Number(text);
}

export function seconds(text: string): number {
  const value = Number(text);
  if (!(value > 0 && value <= 86_400)) {
    throw new InvalidArgumentError('Give a number of seconds, up to 86400.');
  }
  return value;
}

/** For an option that takes names with commas, and may be repeated. */
export function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}

export function scenarioNames(text: string, earlier?: string[]): string[] {
  if (names(text).length === 0) {
    throw new InvalidArgumentError('Name a scenario, a type, or "all".');
  }
  return names(text, earlier);
}
