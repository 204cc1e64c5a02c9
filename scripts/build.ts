import { copyFileSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Metafile } from 'esbuild';
import { buildQuickStart } from './build-quick-start.ts';
import { MissingLicenceError, NOTICES_FILE, thirdPartyNotices } from './notices.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const require = createRequire(import.meta.url);

const ENTRY_POINTS: Readonly<Record<string, string>> = {
  cli: 'cli/main.ts',
  'cadastre-bot': 'bot/main.ts',
  action: 'action/main.ts',
  index: 'core/index.ts',
  'template-worker': 'core/model/generate/template-worker.ts',
};

// Bundled CommonJS dependencies expect `require`, and the template engine finds its WebAssembly by
// `__dirname`.
const COMMONJS_GLOBALS =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url),__dirname=import.meta.dirname;";

const SHARED: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  alias: {
    // The same parser as an ES module: it tree-shakes, and does not read the environment for every
    // token.
    yaml: join(dirname(require.resolve('yaml/package.json')), 'browser/index.js'),
    // node-fetch loads it only to fall back on, and Node 24 then warns of the punycode that it
    // requires.
    'whatwg-url': 'node:url',
    // proper-lockfile works with plain fs, and its wrapper loads fs's streams at each start.
    'graceful-fs': 'node:fs',
  },
  logLevel: 'warning',
};

// It is as deep as `dist`, since the CLI is run from it and finds its files one folder up.
const staging = join(root, `.staging-${process.pid}`);

const metafiles: Metafile[] = [];

/** Every bundle is made here, so that none is left out of the notices. */
async function bundle(options: BuildOptions): Promise<void> {
  const { metafile } = await build({ ...SHARED, ...options, metafile: true });
  metafiles.push(metafile);
}

try {
  await buildQuickStart(staging, bundle);
  for (const [name, entry] of Object.entries(ENTRY_POINTS)) {
    await bundle({
      entryPoints: { [name]: entry },
      outdir: staging,
      chunkNames: `${name}-[name]-[hash]`,
      splitting: true,
      format: 'esm',
      banner: { js: COMMONJS_GLOBALS },
    });
  }
  writeFileSync(join(staging, NOTICES_FILE), thirdPartyNotices(root, metafiles));
  mkdirSync(join(root, 'dist'), { recursive: true });
  const wasm = 'minijinja_js_bg.wasm';
  copyFileSync(join(dirname(require.resolve('minijinja-js')), wasm), join(staging, wasm));
  // Renaming file by file keeps a program that is running from `dist` whole.
  const built = readdirSync(staging);
  for (const file of built) renameSync(join(staging, file), join(root, 'dist', file));
  for (const file of readdirSync(join(root, 'dist'))) {
    if (file.endsWith('.js') && !built.includes(file)) {
      rmSync(join(root, 'dist', file), { force: true });
    }
  }
} catch (error) {
  if (!(error instanceof MissingLicenceError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(staging, { recursive: true, force: true });
}
