import { expect, it } from 'vitest';
import { importViolations } from '../../scripts/import-rules.ts';

it.each([
  ['cli/a.ts', "import { x } from '../bot/b.ts';", 'may not import bot/b.ts'],
  ['core/yaml/a.ts', "await import('../../cli/b.ts');", 'may not import cli/b.ts'],
  ['core/yaml/a.ts', "import type { X } from '../review/b.ts';", 'may not import core/review/b.ts'],
  ['core/text.ts', "import { x } from './yaml/b.ts';", 'may not import core/yaml/b.ts'],
  ['core/yaml/a.ts', 'process.exit(1);', 'prints, exits or reads the environment'],
  ['core/misc/a.ts', '', 'does not list'],
])('refuses %s with %s', (file, source, complaint) => {
  expect(importViolations(file, source)).toEqual([expect.stringContaining(complaint)]);
});

it('lets a façade import the core, and the core import downwards', () => {
  expect(importViolations('bot/a.ts', "import { x } from '../core/github/b.ts';")).toEqual([]);
  expect(importViolations('core/review/a.ts', "import '../yaml/b.ts'; import '../text.ts';")).toEqual([]);
});
