import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { packageFile } from '../../core/package-files.ts';
import { runAction } from '../support/action.ts';
import { fakeGitHub } from '../support/github/index.ts';
import { runsOf } from '../support/github/routes/workflow-runs.ts';
import { createSite, FILE, GROWN } from './site.ts';

const SHIPPED = readFileSync(packageFile('templates/workflows/review.yaml'), 'utf8');
const OWN = 'on: pull_request\njobs: {check: {steps: [{uses: OWNER/cadastre@v0}]}}\n';
const LINT = 'on: pull_request\njobs: {lint: {steps: [{uses: example/lint@v1}]}}\n';

async function pullRequest(workflow) {
  const site = createSite(await fakeGitHub(), {
    '.github/workflows/infra.yml': workflow,
    '.github/workflows/lint.yml': LINT,
  });
  site.commit('change', { [FILE]: GROWN });
  site.issues.label(site.pulls.open('change'), 'network');
  const recheck = (actions = 'write') =>
    runAction(site, {
      token: site.github.token({ permissions: { actions, pull_requests: 'read' } }),
      inputs: { command: 'recheck', pull: '1' },
      env: { GITHUB_ACTION_REPOSITORY: 'OWNER/cadastre' },
    });
  return { site, recheck };
}

describe('recheck', () => {
  it.each([
    ['the shipped workflow', SHIPPED],
    ["a workflow of the user's own", OWN],
    ['one that uses the copy', OWN.replace('OWNER/cadastre@v0', './.github/actions/cadastre')],
  ])('finds the last run of %s under any file name', async (_, workflow) => {
    const { site, recheck } = await pullRequest(workflow);
    expect(await recheck()).toMatchObject({ exitCode: 0, annotations: [] });
    const last = runsOf(site).findLast(({ path }) => path.endsWith('infra.yml'));
    expect(site.automation.reruns).toEqual([last.id]);
    const versions = new Set(site.github.requests.map(({ apiVersion }) => apiVersion));
    expect([...versions]).toEqual(['2022-11-28']);
  });

  it('says how to start a new review after 30 days, but fails without its permission', async () => {
    const { site, recheck } = await pullRequest(SHIPPED);
    site.automation.runsExpired = true;
    expect(await recheck()).toMatchObject({
      exitCode: 0,
      annotations: [{ severity: 'warning', message: expect.stringMatching(/month ago.*reopen/) }],
    });
    expect((await recheck('read')).exitCode).toBe(2);
  });
});
