import { posix } from 'node:path';

/**
 * The folders of `core/`, lowest first, each with its parts in the same order. A file imports only
 * from its own part and from those before it. `.` stands for the files directly in a folder.
 */
const CORE_LAYOUT: Readonly<Record<string, readonly string[]>> = {
  base: ['.', 'yaml', 'files', 'findings', 'fields', 'git', 'process', 'markdown'],
  model: [
    'topology',
    'installers',
    'versions',
    'steps',
    'config',
    'resolve',
    'rules',
    'generate',
    'inputs',
    'repository',
  ],
  systems: ['kubernetes', 'ansible', 'helm', 'lima', 'tofu', 'github'],
  review: ['.'],
  runs: ['.'],
  drift: ['.', 'proposals'],
  converge: ['.', 'admission', 'comments'],
  proof: ['metrics', 'scenarios', '.'],
  setup: ['discover', 'scaffold', 'adopt', 'doctor', 'assist'],
};

const CORE_ORDER = Object.entries(CORE_LAYOUT).flatMap(([folder, parts]) =>
  parts.map((part) => `${folder}/${part}`),
);
const LIBRARY = ['core/index.ts', 'core/library.ts'];
// It finds the package from its own place, which must be as deep as `dist`.
const PACKAGE_FILES = 'core/package-files.ts';

const FACADES = ['action', 'bot', 'cli'];
const IMPORT = /(?:\bfrom|\bimport\(?)\s*'([^']+)'/g;
const PROCESS_USE = /\bprocess\.(?:env|exit|exitCode|stdout|stderr|stdin)\b|\bconsole\./;
// It is a program of its own, whose whole interface is its standard streams.
const WORKER = 'core/model/generate/template-worker.ts';

/** How a source file breaks the architecture. Biome checks for import cycles between files. */
export function importViolations(file: string, source: string): string[] {
  const targets = [...source.matchAll(IMPORT)].flatMap(([, target = '']) =>
    target.startsWith('.') ? [posix.join(posix.dirname(file), target)] : [],
  );
  const inCore = file.startsWith('core/');
  return [
    ...targets
      .filter((target) => !mayImport(file, target))
      .map((target) => `${file} may not import ${target}`),
    ...(inCore && file !== WORKER && PROCESS_USE.test(source)
      ? [`${file} prints, exits or reads the environment`]
      : []),
    ...(inCore && /'@clack\/prompts'/.test(source) ? [`${file} prompts`] : []),
    ...(inCore && Number.isNaN(rank(file))
      ? [`${file} is in a folder that CORE_LAYOUT does not list`]
      : []),
  ];
}

function mayImport(file: string, target: string): boolean {
  const from = file.split('/')[0] ?? '';
  const to = target.split('/')[0];
  if (FACADES.includes(from)) return to === from || to === 'core';
  return from !== 'core' || (to === 'core' && rank(target) <= rank(file));
}

/** A subfolder that is not listed belongs with the files directly in its folder. */
function rank(file: string): number {
  if (file === PACKAGE_FILES) return -1;
  if (LIBRARY.includes(file)) return CORE_ORDER.length;
  const [, folder, part] = file.split('/');
  const ranks = [`${folder}/${part}`, `${folder}/.`].map((place) => CORE_ORDER.indexOf(place));
  return ranks.find((index) => index >= 0) ?? Number.NaN;
}
