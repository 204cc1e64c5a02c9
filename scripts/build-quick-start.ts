import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { BuildOptions, Plugin } from 'esbuild';
import { QUICK_BUNDLES } from '../cli/quick-commands.ts';

const SAMPLE = `# A little of everything that topologies usually have.
catalog: {profile: store}
kubernetes: {version: "1.34.3"}
nodes:
  - name: cp1
    roles: [control]
    ansible_host: 192.0.2.10
  - name: node1
    disks: [sdb]
network:
  pod_subnet: 10.200.0.0/16
vars: {ansible_user: ops}
`;

function onlyCommands(commands: readonly string[]): Plugin {
  return {
    name: 'only-commands',
    setup: (bundler) =>
      bundler.onResolve({ filter: /\/commands\// }, ({ path, kind }) =>
        kind === 'dynamic-import' && !commands.includes(basename(path, '.ts'))
          ? { external: true }
          : undefined,
      ),
  };
}

/**
 * Builds the launcher, and the quick commands as scripts with their compiled code: Node 20 caches
 * no ES module.
 */
export async function buildQuickStart(
  folder: string,
  build: (options: BuildOptions) => Promise<void>,
): Promise<void> {
  const launcher = join(folder, 'cadastre.cjs');
  await build({ entryPoints: ['cli/launcher.ts'], outfile: launcher, format: 'cjs' });
  for (const [name, commands] of Object.entries(QUICK_BUNDLES)) {
    const bundle = join(folder, `quick-${name}.cjs`);
    await build({
      entryPoints: ['cli/main.ts'],
      outfile: bundle,
      format: 'cjs',
      // The source is read and copied at each start, and short names make it a third smaller.
      minifyIdentifiers: true,
      plugins: [onlyCommands(commands)],
      supported: { 'dynamic-import': false },
      define: { 'import.meta.url': '__url' },
      banner: { js: "(function(require,__url){'use strict';" },
      footer: { js: '})' },
    });
    appendFileSync(bundle, `//${createHash('sha256').update(readFileSync(bundle)).digest('hex')}`);
    storeCompiledCode(launcher, name);
  }
}

/** Runs a bundle's own command once, so that the functions which it calls are compiled. */
function storeCompiledCode(launcher: string, name: string): void {
  const cwd = mkdtempSync(join(tmpdir(), 'cadastre-build-'));
  try {
    writeFileSync(join(cwd, 'topology.yaml'), SAMPLE);
    const input = `require(${JSON.stringify(launcher)}).runQuickBundle(${JSON.stringify(name)}, true)`;
    execFileSync(process.execPath, ['-', name], { cwd, env: {}, input });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
