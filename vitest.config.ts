import { defineConfig } from 'vitest/config';
import { pathWithTools } from './scripts/tools.ts';

const MINUTE = 60_000;

function project(name: string, include: string, testTimeout: number, exclude: string[] = []) {
  return {
    test: {
      name,
      include: [include],
      exclude,
      testTimeout,
      hookTimeout: testTimeout,
      env: { PATH: pathWithTools() },
    },
  };
}

export default defineConfig({
  test: {
    globalSetup: 'test/support/build-first.ts',
    maxWorkers: 2,
    projects: [
      project('default', 'test/**/*.test.ts', 4 * MINUTE, ['**/*.{hosts,hosts-long,lima}.test.ts']),
      project('hosts', 'test/**/*.hosts.test.ts', 15 * MINUTE),
      project('hosts-long', 'test/**/*.hosts-long.test.ts', 40 * MINUTE),
      project('lima', 'test/**/*.lima.test.ts', 60 * MINUTE),
    ],
  },
});
