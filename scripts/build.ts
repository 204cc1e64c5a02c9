import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const require = createRequire(import.meta.url);

const ENTRY_POINTS: Readonly<Record<string, string>> = {
  cadastre: 'cli/main.ts',
  'cadastre-bot': 'bot/main.ts',
  action: 'action/main.ts',
  index: 'core/index.ts',
  'template-worker': 'core/generate/template-worker.ts',
};

// Bundled CommonJS dependencies expect `require`, and the template engine finds its WebAssembly by `__dirname`.
const COMMONJS_GLOBALS =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url),__dirname=import.meta.dirname;";

const staging = join(root, 'dist', `.staging-${process.pid}`);

try {
  for (const [name, entry] of Object.entries(ENTRY_POINTS)) {
    if (!existsSync(join(root, entry))) continue;
    await build({
      absWorkingDir: root,
      entryPoints: { [name]: entry },
      outdir: staging,
      chunkNames: `${name}-[name]-[hash]`,
      bundle: true,
      splitting: true,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      minifyWhitespace: true,
      minifySyntax: true,
      banner: { js: COMMONJS_GLOBALS },
      // The same parser as an ES module: it tree-shakes, and does not read the environment for every token.
      alias: { yaml: join(dirname(require.resolve('yaml/package.json')), 'browser/index.js') },
      logLevel: 'warning',
    });
  }
  mkdirSync(staging, { recursive: true });
  const wasm = 'minijinja_js_bg.wasm';
  copyFileSync(join(dirname(require.resolve('minijinja-js')), wasm), join(staging, wasm));
  // Renaming file by file keeps a program that is running from `dist` whole.
  const built = readdirSync(staging);
  for (const file of built) renameSync(join(staging, file), join(root, 'dist', file));
  for (const file of readdirSync(join(root, 'dist'))) {
    if (file.endsWith('.js') && !built.includes(file)) rmSync(join(root, 'dist', file), { force: true });
  }
} finally {
  rmSync(staging, { recursive: true, force: true });
}
