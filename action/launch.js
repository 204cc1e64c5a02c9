// Release tags hold the bundle, and so does the copy that `init` puts into a repository. On any
// other ref it is built first, so this file is plain JavaScript with no dependency.
import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const BUNDLE = 'dist/action.js';
const root = fileURLToPath(new URL('..', import.meta.url));
/** Only a repository's copy has this file. */
const checksums = join(root, 'SHA256SUMS');

/**
 * A repository's copy lies in the workspace, where a checkout can replace the playbooks and the
 * modules that are read late. So the job runs a copy of it, and so does the post step.
 */
function setAside() {
  const listed = readFileSync(checksums, 'utf8').match(/(?<=^\w+ {2}).+/gm) ?? [];
  const missing = [BUNDLE, ...listed].find((path) => !existsSync(join(root, path)));
  if (missing) {
    return refuse(
      `This repository's copy of Cadastre lacks ${missing}. Run "cadastre init --workflows review", and commit all of .github/actions/cadastre.`,
    );
  }
  const { RUNNER_TEMP, GITHUB_STATE } = process.env;
  const folder = mkdtempSync(join(RUNNER_TEMP || tmpdir(), 'cadastre-action-'));
  cpSync(root, folder, { recursive: true });
  if (GITHUB_STATE) appendFileSync(GITHUB_STATE, `folder<<END\n${folder}\nEND\n`);
  return folder;
}

function built() {
  if (existsSync(join(root, BUNDLE))) return root;
  console.log('::group::Building Cadastre, since this ref is not a release');
  const passed =
    node('scripts/setup.js', '--build-only') && node('--import', 'tsx', 'scripts/build.ts');
  console.log('::endgroup::');
  if (passed) return root;
  return refuse(
    'Cadastre could not be built here. Use a release tag, which needs no build and no registry.',
  );
}

/** @param {string[]} args */
function node(...args) {
  const withoutInputs = Object.entries(process.env).filter(([name]) => !name.startsWith('INPUT_'));
  const env = {
    ...Object.fromEntries(withoutInputs),
    // A self-hosted runner may have no Node but its own.
    PATH: [process.env.PATH, dirname(process.execPath)].join(delimiter),
  };
  return spawnSync(process.execPath, args, { cwd: root, env, stdio: 'inherit' }).status === 0;
}

/** @param {string} message */
function refuse(message) {
  console.log(`::error::${message}`);
  process.exitCode = 2;
  return undefined;
}

const folder = process.env.STATE_folder || (existsSync(checksums) ? setAside() : built());
if (folder) await import(pathToFileURL(join(folder, BUNDLE)).href);
