import { expect, it, onTestFinished } from 'vitest';
import { MANIFEST, startBot } from '../support/bot.ts';
import { fakeGitHub } from '../support/github/index.ts';

it('says what to do where its configuration has the former name of a repository', async () => {
  const github = await fakeGitHub();
  const { fullName } = github.createRepository('example/clusters');
  github.app.install([fullName], MANIFEST.default_permissions);
  github.app.renamed.set('example/infra', fullName);
  const served = { topologies: { prod: 'never-read.kubeconfig' } };
  const bot = await startBot(github, { config: { repositories: { 'example/infra': served } } });
  onTestFinished(async () => void (await bot.stop()));
  const failure = JSON.stringify(await bot.logged({ msg: 'The pass failed' }));
  expect(failure).toContain('GitHub gives the App no token for example/infra.');
  expect(failure).toContain('If it was renamed');
});
