import { chmodSync, cpSync, symlinkSync, utimesSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { packageFile } from '../../core/package-files.ts';
import { actionFiles } from '../../core/setup/scaffold/action-files.ts';
import { runAction } from '../support/action.ts';
import { fakeGitHub } from '../support/github/index.ts';
import { workspace } from '../support/workspace.ts';
import { createSite } from './site.ts';

const SOURCES = [
  'action',
  'bot',
  'cli',
  'core',
  'scripts',
  'templates',
  'package.json',
  'package-lock.json',
];

function unbuiltCopy() {
  const copy = workspace();
  for (const path of SOURCES) cpSync(packageFile(path), copy.path(path), { recursive: true });
  // Installed dependencies that are newer than the lock file keep npm, and so the network, out of
  // this.
  symlinkSync(packageFile('node_modules'), copy.path('node_modules'));
  utimesSync(copy.path('package-lock.json'), 0, 0);
  return copy;
}

describe('the launcher on a ref with no bundle', () => {
  it('builds the Action, then runs it', async () => {
    const copy = unbuiltCopy();
    const { outputs, log } = await runAction(createSite(await fakeGitHub()), {
      launcher: copy.path('action/launch.js'),
    });
    expect(outputs.verdict, log).toBe('pass');
    expect(copy.has('dist/action.js')).toBe(true);
  });

  it("keeps the token and the tests' packages from the build, and points to releases when the build fails", async () => {
    const copy = unbuiltCopy();
    copy.write({
      'scripts/setup.js':
        "console.log('token:', process.env.INPUT_TOKEN, process.argv[2]); process.exit(1);",
    });
    const { exitCode, log } = await runAction(createSite(await fakeGitHub()), {
      launcher: copy.path('action/launch.js'),
    });
    expect(log).toContain('token: undefined --build-only');
    expect(log).toContain('Use a release tag');
    expect(exitCode).toBe(2);
  });

  it("starts the runner's npm by its script, since an update of the runner breaks its link", async () => {
    const copy = unbuiltCopy();
    copy.write({
      node_modules: null,
      'package-lock.json': '{}',
      'externals/bin/npm': '#!/bin/sh\necho "Cannot find module ../lib/cli.js"; exit 1\n',
      'externals/lib/node_modules/npm/bin/npm-cli.js':
        "console.log('npm', process.argv[2]); process.exit(1);",
      'as-runner.cjs': `process.execPath = ${JSON.stringify(copy.path('externals/bin/node'))};`,
    });
    chmodSync(copy.path('externals/bin/npm'), 0o755);
    symlinkSync(process.execPath, copy.path('externals/bin/node'));
    const { log } = await runAction(createSite(await fakeGitHub()), {
      launcher: copy.path('action/launch.js'),
      env: { NODE_OPTIONS: `--require ${copy.path('as-runner.cjs')}`, PATH: '' },
    });
    expect(log).toContain('npm ci');
  });
});

it("says how to mend a repository's copy that was committed without some of its files", async () => {
  const files = [...(await actionFiles())].filter(([path]) => !path.endsWith('.wasm'));
  const copy = workspace(Object.fromEntries(files));
  const { exitCode, annotations } = await runAction(createSite(await fakeGitHub()), {
    launcher: copy.path('action/launch.js'),
  });
  expect(annotations).toMatchObject([{ message: expect.stringMatching(/lacks dist.*wasm.*init/) }]);
  expect(exitCode).toBe(2);
});
