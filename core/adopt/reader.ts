import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join, relative, resolve } from 'node:path';
import type { Environment } from '../environment.ts';
import { CadastreError } from '../errors.ts';
import { readDiskFile } from '../files/disk.ts';
import { applyEdits } from '../files/write.ts';
import { findingsIn, formatFinding } from '../findings/finding.ts';
import { secretMask } from '../findings/secrets.ts';
import type { GeneratedFile } from '../generate/built-in.ts';
import { runProcess } from '../process/run.ts';
import { parseYaml } from '../yaml/parse.ts';
import { type Inventory, parseInventory } from './inventory.ts';
import { filesUnder, withoutSealedFiles } from './sealed.ts';

export interface ReaderOptions {
  /** Where Ansible looks for its configuration, and what the sources are relative to. */
  readonly cwd: string;
  readonly env: Environment;
  readonly signal?: AbortSignal;
}

export interface InventoryReading {
  readonly inventory: Inventory;
  /** The files of variables that are encrypted as a whole, which were passed over. */
  readonly sealed: readonly string[];
  /** The folders whose variables were read. */
  readonly copied: readonly string[];
  readonly warnings: readonly string[];
}

interface Output {
  readonly stdout: string;
  readonly warnings: readonly string[];
}

const INSTALL = 'Install ansible-core: Cadastre reads an inventory through Ansible itself.';
const UNREADABLE = 'Ansible cannot read the whole inventory, so nothing is adopted.';
// Ansible only warns where it drops a part of a YAML inventory.
const DROPPED_A_PART = /^Skipping /;

/** Asks the real Ansible what some inventory sources hold. One that it only half parses is refused. */
export function readInventory(sources: readonly string[], options: ReaderOptions): Promise<InventoryReading> {
  return inScratch(async (scratch) => {
    const paths = sources.map((source) => resolve(options.cwd, source));
    const { readable, sealed, open } = withoutSealedFiles(paths, scratch);
    const ask = asker(readable, scratch, options);
    const answers = [
      ask('ansible-inventory', '--list'),
      ask('ansible-inventory', '--list', '--export'),
      ask('ansible', 'all', '--list-hosts'),
    ] as const;
    await Promise.allSettled(answers);
    const [listed, exported, hosts] = await Promise.all(answers).catch((error: unknown) => {
      if (error instanceof CadastreError && error.problem === UNREADABLE) requireWellFormed(open, options.cwd);
      throw error;
    });
    const order = hosts.stdout.match(/(?<=^ {4}).+/gm) ?? [];
    return {
      inventory: parseInventory(listed.stdout, exported.stdout, order),
      sealed: sealed.map((file) => relative(options.cwd, file)),
      copied: open.map((folder) => relative(options.cwd, folder)),
      warnings: listed.warnings,
    };
  });
}

/** What the real Ansible makes of a topology's generated files. */
export function readGenerated(files: readonly GeneratedFile[], options: ReaderOptions): Promise<Inventory> {
  return inScratch(async (scratch) => {
    const edits = files.map(({ path, text }) => ({ path, content: Buffer.from(text) }));
    applyEdits(scratch, edits);
    const ask = asker([join(scratch, 'inventory.yaml')], scratch, options);
    return parseInventory((await ask('ansible-inventory', '--list')).stdout);
  });
}

/** Ansible does not always say which file of variables has the mistake that stopped it. */
function requireWellFormed(folders: readonly string[], cwd: string): void {
  const mistakes = folders
    .flatMap((folder) => filesUnder(folder))
    .filter((file) => ['', '.yml', '.yaml', '.json'].includes(extname(file)) && !file.endsWith('~'))
    .flatMap((file) => findingsIn(relative(cwd, file), parseYaml(readDiskFile(file)), []))
    .filter(({ rule }) => rule === 'yaml-syntax');
  if (mistakes.length > 0)
    throw new CadastreError(UNREADABLE, ['Mend these:', ...mistakes.map(formatFinding)].join('\n'));
}

function asker(
  sources: readonly string[],
  scratch: string,
  { cwd, env, signal }: ReaderOptions,
): (program: string, ...args: string[]) => Promise<Output> {
  // It takes the place of whatever password is configured, so that nothing can be decrypted.
  const password = join(scratch, 'no-password');
  writeFileSync(password, 'none\n');
  const strict: Environment = {
    ...env,
    ANSIBLE_VAULT_PASSWORD_FILE: password,
    ANSIBLE_VAULT_IDENTITY_LIST: password,
    ANSIBLE_ASK_VAULT_PASS: 'false',
    ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: 'true',
    ANSIBLE_INVENTORY_UNPARSED_FAILED: 'true',
    ANSIBLE_INVENTORY_EXPORT: 'false',
    ANSIBLE_VERBOSITY: '0',
    ANSIBLE_FORCE_COLOR: 'false',
    ANSIBLE_NOCOLOR: 'true',
  };
  // With no folder of playbooks named, Ansible would mix in the group_vars of the working directory.
  const places = ['--playbook-dir', mkdtempSync(join(scratch, 'plays-')), ...sources.flatMap((path) => ['-i', path])];
  return async (name, ...args) => {
    const [stdout, stderr]: [string[], string[]] = [[], []];
    const exitCode = await runProcess({ name, remedy: INSTALL }, [...places, ...args], {
      cwd,
      env: strict,
      signal,
      onLine: (line, source) => (source === 'stdout' ? stdout : stderr).push(line),
    });
    const warnings = messagesIn(stderr.join('\n'), scratch);
    const fatal = exitCode === 0 ? warnings.filter((message) => DROPPED_A_PART.test(message)) : warnings;
    if (exitCode === 0 && fatal.length === 0) return { stdout: stdout.join('\n'), warnings };
    const said = fatal.length > 0 ? fatal : stderr.slice(-1);
    throw new CadastreError(UNREADABLE, ['Mend it, then try again. Ansible says:', ...said].join('\n  '));
  };
}

/** Each warning and error on one line, with its line number, and without the excerpts of files that follow it. */
function messagesIn(stderr: string, scratch: string): string[] {
  const mask = secretMask([]);
  const messages = stderr
    .split(/^(?:\[WARNING\]:|\[ERROR\]:|ERROR!)/m)
    .slice(1)
    .map((block) => {
      const [message = ''] = block.trim().split(/\n\n|\n\[/);
      const [origin = ''] = /^Origin: .*:\d+$/m.exec(block) ?? [];
      return message.includes(origin) ? message : `${message} ${origin}`;
    })
    .map((text) => mask(text.replace(/\s+/g, ' ').replaceAll(join(scratch, 'copy'), '')));
  return [...new Set(messages)];
}

async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'cadastre-adopt-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
