// Installs the dependencies unless they are current. Plain JavaScript, since nothing is installed
// yet. With --build-only it leaves out the workspace of the tests, which is most of the weight.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** @param {string} path */
function modifiedAt(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/**
 * GitHub's runner has an npm beside its Node, but updating itself turns the link `bin/npm` into a
 * copy that cannot find its modules. So that npm is started by its script.
 * @param {string[]} args
 */
function npm(args) {
  const script = join(process.execPath, '../../lib/node_modules/npm/bin/npm-cli.js');
  const [program, first] = existsSync(script) ? [process.execPath, [script]] : ['npm', []];
  return spawnSync(program, [...first, ...args], { stdio: ['ignore', 2, 2] }).status;
}

const buildOnly = process.argv.includes('--build-only');
const isComplete = buildOnly || existsSync('node_modules/vitest');

if (
  !isComplete ||
  modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')
) {
  const scope = buildOnly ? ['--workspaces=false'] : [];
  // Under `npm pack --dry-run`, or with NODE_ENV=production, npm would otherwise install nothing.
  const always = ['--include=dev', '--dry-run=false', '--global=false'];
  const status = npm(['ci', '--ignore-scripts', '--no-audit', '--no-fund', ...always, ...scope]);
  process.exitCode = status ?? 1;
}
