// Runs every bench/NAME.bench.ts, or those named: `npm run bench -- review`. Exits 1 if a figure is
// over its limit.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathWithTools } from '../scripts/tools.ts';
import type { Benchmark, Figure } from './measure.ts';

function describe({ name, value, limit, unit, detail = '' }: Figure): string {
  const verdict = value <= limit ? 'ok  ' : 'OVER';
  const figure = `${Number(value.toPrecision(3))} ${unit} (limit ${limit})`;
  return `${verdict} ${name.padEnd(56)} ${figure.padEnd(26)} ${detail}`.trimEnd();
}

process.env.PATH = pathWithTools();
// It slows every start of Node, which would flatter the ratios.
delete process.env.NODE_EXTRA_CA_CERTS;
await import('../scripts/build.ts');

const all = readdirSync(import.meta.dirname).flatMap(
  (file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? [],
);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);

for (const name of chosen) {
  const { default: benchmark }: { default: Benchmark } = await import(`./${name}.bench.ts`);
  // Some take minutes before their first figure.
  console.log(`\n${name}`);
  const scratch = mkdtempSync(join(tmpdir(), 'cadastre-bench-'));
  try {
    for (const figure of await benchmark(scratch)) {
      console.log(describe(figure));
      if (!(figure.value <= figure.limit)) process.exitCode = 1;
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
