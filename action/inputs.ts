import * as core from '@actions/core';
import { CadastreError } from '../core/base/errors.ts';
import { quote } from '../core/base/text.ts';

/**
 * The inputs of action.yml. One that is empty counts as left out, as an unset `${{ inputs.x }}` is.
 */
export interface Inputs {
  readonly token: string | undefined;
  readonly workingDirectory: string;
  readonly topology: string | undefined;
  readonly step: string | undefined;
  readonly dryRun: boolean;
  readonly confirm: string | undefined;
  readonly allowDestructive: boolean;
  readonly kubeconfig: string | undefined;
  readonly pull: number | undefined;
  readonly commit: string | undefined;
  readonly scenarios: readonly string[];
  readonly image: string | undefined;
  readonly recipients: readonly string[];
  readonly output: string | undefined;
  readonly prune: boolean;
  readonly deep: boolean;
  readonly offline: boolean;
}

export function readInputs(): Inputs {
  return {
    token: text('token'),
    workingDirectory: text('working-directory') ?? '.',
    topology: text('topology'),
    step: text('step'),
    dryRun: flag('dry-run'),
    confirm: text('confirm'),
    allowDestructive: flag('allow-destructive'),
    kubeconfig: text('kubeconfig'),
    pull: number('pull'),
    commit: text('commit')?.toLowerCase(),
    scenarios: words('scenarios'),
    image: text('image'),
    recipients: words('recipients'),
    output: text('output'),
    prune: flag('prune'),
    deep: flag('deep'),
    offline: flag('offline'),
  };
}

function text(name: string): string | undefined {
  return core.getInput(name) || undefined;
}

function words(name: string): string[] {
  return text(name)?.match(/[^\s,]+/g) ?? [];
}

function number(name: string): number | undefined {
  const value = text(name);
  if (value === undefined) return undefined;
  if (/^#?[1-9]\d{0,8}$/.test(value)) return Number(value.replace('#', ''));
  throw new CadastreError(`The input ${name} is ${quote(value)}.`, 'Give a number.');
}

function flag(name: string): boolean {
  const value = text(name) ?? 'false';
  if (/^(true|yes|on)$/i.test(value)) return true;
  if (/^(false|no|off)$/i.test(value)) return false;
  throw new CadastreError(`The input ${name} is ${quote(value)}.`, 'Use true or false.');
}
