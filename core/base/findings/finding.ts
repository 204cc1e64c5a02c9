import { printable } from '../text.ts';
import type { Locator, Position } from '../yaml/locator.ts';
import type { YamlDocument } from '../yaml/parse.ts';
import type { Path } from '../yaml/value.ts';
import type { Finding } from './reported.ts';
import { isWarningRule, type RuleId } from './rules.ts';

export type { Finding };

const MOST_SHOWN = 20;

/** A finding that knows its place in the data, and not yet its place in the file. */
export interface Problem {
  readonly rule: RuleId;
  readonly path: Path;
  readonly message: string;
  /** Points at the key, not its value. */
  readonly atKey?: boolean;
}

export function finding(
  rule: RuleId,
  file: string,
  message: string,
  at: Position = { line: 1, column: 1 },
): Finding {
  return {
    severity: isWarningRule(rule) ? 'warning' : 'error',
    rule,
    file: at.file ?? file,
    line: at.line,
    column: at.column,
    message,
  };
}

/** What the YAML reader found, with the given problems placed. */
export function findingsIn(
  file: string,
  document: YamlDocument,
  problems: readonly Problem[],
): Finding[] {
  const { locator } = document;
  return sortFindings([
    ...document.problems.map(({ rule, offset, message }) =>
      finding(rule, file, message, locator.positionAt(offset)),
    ),
    ...problems.map((problem) => place(problem, file, locator)),
  ]);
}

export function place(
  { rule, path, message, atKey }: Problem,
  file: string,
  locator: Locator,
): Finding {
  return finding(rule, file, message, locator.position(path, atKey ? 'key' : 'value'));
}

/** In the order of their places, each once: a mistake in an anchor is met again at every alias. */
export function sortFindings(findings: readonly Finding[]): Finding[] {
  return [...new Map(findings.map((found) => [formatFinding(found), found])).values()].sort(
    (left, right) =>
      Number(left.file > right.file) - Number(left.file < right.file) ||
      left.line - right.line ||
      left.column - right.column,
  );
}

/** Whether the later findings include a new one. Positions are ignored, because lines move. */
export function hasNewFinding(earlier: readonly Finding[], later: readonly Finding[]): boolean {
  const statement = ({ file, rule, message }: Finding): string => `${file} ${rule} ${message}`;
  const known = new Set(earlier.map(statement));
  return later.some((found) => !known.has(statement(found)));
}

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

/** One line in the form that compilers use and editors follow. */
export function formatFinding({ file, line, column, severity, message, rule }: Finding): string {
  return printable(
    `${file}:${line}:${column}: ${severity}: ${message} [${rule}]`.replaceAll('\n', ' '),
  );
}

/** The errors without line numbers, for a file that is never written to disk. */
export function errorMessages(findings: readonly Finding[]): string[] {
  return findings.filter(isError).map(({ message }) => message.replace(/ \(line \d+\)/g, ''));
}

/** The remedy of a refusal that findings caused. */
export function fixFirst(findings: readonly Finding[]): string {
  return ['Fix these first:', ...findings.slice(0, MOST_SHOWN).map(formatFinding)].join('\n');
}
