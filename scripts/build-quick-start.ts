import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { QUICK_COMMANDS } from '../cli/quick-commands.ts';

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

const withoutOtherCommands: Plugin = {
  name: 'without-other-commands',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/commands\// }, ({ path, kind }) =>
      kind === 'dynamic-import' && !QUICK_COMMANDS.includes(basename(path, '.ts')) ? { external: true } : undefined,
    ),
};

/** Builds the launcher, and the quick commands as a script with its compiled code: Node 20 caches no ES module. */
export async function buildQuickStart(folder: string, shared: BuildOptions): Promise<void> {
  const [launcher, bundle] = [join(folder, 'cadastre.cjs'), join(folder, 'quick.cjs')];
  await build({ ...shared, entryPoints: ['cli/launcher.ts'], outfile: launcher, format: 'cjs' });
  await build({
    ...shared,
    entryPoints: ['cli/main.ts'],
    outfile: bundle,
    format: 'cjs',
    plugins: [withoutOtherCommands],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__url' },
    banner: { js: "(function(require,__url){'use strict';" },
    footer: { js: '})' },
  });
  appendFileSync(bundle, `//${createHash('sha256').update(readFileSync(bundle)).digest('hex')}`);
  storeCompiledCode(launcher);
}

/** Runs `generate` once, so that the functions which it calls are compiled. */
function storeCompiledCode(launcher: string): void {
  const cwd = mkdtempSync(join(tmpdir(), 'cadastre-build-'));
  try {
    writeFileSync(join(cwd, 'topology.yaml'), SAMPLE);
    const input = `require(${JSON.stringify(launcher)}).runQuickBundle(true)`;
    execFileSync(process.execPath, ['-', 'generate'], { cwd, env: {}, input });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
