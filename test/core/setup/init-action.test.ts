import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { ACTION_COPY as COPY } from '../../../core/model/inputs/action-copy.ts';
import { cadastreVersion, packageFile } from '../../../core/package-files.ts';
import { actionFiles, sha256 } from '../../../core/setup/scaffold/action-files.ts';
import { COPIED_ACTION, UNSET_ACTION } from '../../../core/setup/scaffold/action-steps.ts';
import { withAction } from '../../../core/setup/scaffold/with-action.ts';
import { workflowNames, workflowText } from '../../../core/setup/scaffold/workflows.ts';
import { CLEAN, edited } from '../../support/model.ts';
import { describeWith } from '../../support/requirements.ts';
import { type Workspace, workspace } from '../../support/workspace.ts';

const FILE = 'topologies/prod.yaml';
const REMOTE = 'example/cadastre@v2';
const PLAYBOOK = 'ansible/playbooks/bootstrap.yaml';
const RELEASED = join(import.meta.dirname, 'workflows-0.1.0');

const pathOf = (name: string) => `.github/workflows/cadastre-${name}.yaml`;
const released = (name: string) => readFileSync(join(RELEASED, `${name}.yaml`), 'utf8');
const current = (name: string, settings = {}) =>
  workflowText(name, {
    action: COPIED_ACTION,
    branch: 'main',
    folder: '',
    topologies: ['prod'],
    ...settings,
  });

async function initialised(workflows = 'review') {
  const repo = workspace({ [FILE]: CLEAN });
  await repo.cadastre('init', '--workflows', workflows);
  return repo;
}

/** Makes the copy one that another version wrote. */
function asWrittenBy(repo: Workspace, version: string, others: Record<string, string> = {}) {
  const files = { ...others, 'package.json': `{"version": "${version}"}` };
  const kept = repo
    .read(`${COPY}/SHA256SUMS`)
    .split('\n')
    .filter((line) => line && !(line.slice(66) in files));
  const lines = Object.entries(files).map(([path, text]) => `${sha256(text)}  ${path}`);
  const all = Object.entries({ ...files, SHA256SUMS: [...kept, ...lines, ''].join('\n') });
  repo.write(Object.fromEntries(all.map(([path, text]) => [`${COPY}/${path}`, text])));
}

describe("the Action's copy", () => {
  it("replaces an older version's, with the files that are gone", async () => {
    const repo = await initialised();
    asWrittenBy(repo, '0.0.1', { [PLAYBOOK]: '[]', 'ansible/roles/old/tasks/main.yaml': '[]' });
    repo.write({ [`${COPY}/NOTES.md`]: 'Mine.\n', [`${COPY}/LICENSE`]: null });
    expect((await repo.json('init', '--workflows', 'review')).notes).toEqual([]);
    for (const [path, bytes] of await actionFiles()) {
      expect(sha256(readFileSync(repo.path(`${COPY}/${path}`))), path).toBe(sha256(bytes));
    }
    expect(repo.has(`${COPY}/ansible/roles/old`)).toBe(false);
    expect(repo.has(`${COPY}/NOTES.md`)).toBe(true);
  });

  it('stays, with its workflows, where it is edited or of a later version', async () => {
    const repo = await initialised();
    const upgraded = released('review').replace(UNSET_ACTION, COPIED_ACTION);
    asWrittenBy(repo, '99.0.0');
    repo.write({ [pathOf('review')]: upgraded });
    expect((await repo.json('init', '--workflows', 'review')).notes).toEqual([
      expect.stringContaining('holds Cadastre 99.0.0'),
    ]);
    expect(repo.read(pathOf('review'))).toContain(upgraded);

    asWrittenBy(repo, '0.0.1');
    repo.write({ [`${COPY}/${PLAYBOOK}`]: '# Mine.\n' });
    expect(await repo.json('init', '--workflows', 'review')).toMatchObject({
      written: [],
      notes: [expect.stringContaining(`your edits to ${PLAYBOOK}`)],
    });
    expect(await repo.json('init', '--workflows', 'review', '--action', REMOTE)).toMatchObject({
      written: [pathOf('review')],
      removed: [],
    });
  });

  it("does not take the place of a person's own action", async () => {
    const repo = workspace({ [`${COPY}/action.yml`]: 'name: Mine\n' });
    expect(await repo.cadastre('init')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('did not write'),
    });
    expect(readdirSync(repo.root)).toEqual(['.github']);
  });

  it('goes and comes back with --action, and stays while any workflow uses it', async () => {
    const repo = await initialised('review,impact');
    const own = '.github/workflows/own.yaml';
    repo.write({ [own]: current('freshness') });
    await repo.cadastre('init', '--workflows', 'none', '--action', REMOTE);
    expect(repo.read(pathOf('impact'))).toBe(current('impact', { action: REMOTE }));
    expect(repo.has(`${COPY}/action.yml`)).toBe(true);

    repo.write({ [own]: null });
    const { stdout } = await repo.cadastre('init', '--workflows', 'none', '--action', REMOTE);
    expect(stdout).toContain(`removed ${COPY}`);
    expect(readdirSync(repo.path('.github'))).toEqual(['workflows']);

    await repo.cadastre('init', '--workflows', 'none', '--action', COPIED_ACTION);
    expect(repo.read(pathOf('impact'))).toBe(current('impact'));
    expect(repo.has(`${COPY}/dist/action.js`)).toBe(true);
  });
});

describe('init, run again', () => {
  const names = readdirSync(RELEASED).map((file) => file.replace('.yaml', ''));

  it.each([
    ['the placeholder', UNSET_ACTION, COPIED_ACTION, '\n'],
    ['an address, and Windows line ends', 'example/tool@v1', 'example/tool@v1', '\r\n'],
  ])('upgrades the workflows of 0.1.0 with %s', async (_how, before, action, lineEnd) => {
    const texts = names.map((name) => [
      pathOf(name),
      released(name)
        .replaceAll(UNSET_ACTION, before)
        .replace('[main]', '[trunk]')
        .replaceAll('\n', lineEnd),
    ]);
    const repo = workspace({ 'topologies/paris.yaml': CLEAN, ...Object.fromEntries(texts) });
    const named = action === COPIED_ACTION ? [] : ['--action', action];
    await repo.cadastre('init', '--workflows', 'review', ...named);
    for (const name of ['review', 'refresh', 'prove', 'freshness']) {
      const settings = { action, branch: 'trunk', topologies: ['paris'] };
      expect(repo.read(pathOf(name))).toBe(current(name, settings));
    }
    expect(repo.read(pathOf('install'))).toMatch(/^# Until you edit/);
    expect(repo.has(COPY)).toBe(action === COPIED_ACTION);
  });

  it("asks nothing new of the Action that 0.1.0's workflows name, until --action is given", async () => {
    const textOf = (name: string) => released(name).replaceAll(UNSET_ACTION, REMOTE);
    const texts = names.map((name) => [pathOf(name), textOf(name)]);
    const repo = workspace({ [FILE]: CLEAN, ...Object.fromEntries(texts) });
    const { written, notes } = await repo.json('init', 'lyon');
    expect(written.filter((path) => path.startsWith('.github'))).toEqual([pathOf('refresh')]);
    expect(repo.read(pathOf('refresh'))).toBe(textOf('refresh').replace('[prod]', '[prod, lyon]'));
    expect(notes).toContainEqual(expect.stringContaining(`--action ${COPIED_ACTION}`));

    await repo.cadastre('init', '--action', COPIED_ACTION);
    for (const name of ['refresh', 'promote']) {
      expect(repo.read(pathOf(name))).toBe(current(name, { topologies: ['prod', 'lyon'] }));
    }
  });

  it('makes only the change that is asked for in an edited workflow', async () => {
    const mine = edited(current('impact', { action: REMOTE }), 'minutes: 20', 'minutes: 5 # Mine.');
    const repo = workspace({ [FILE]: CLEAN, [pathOf('impact')]: mine });
    expect(await repo.json('init', '--workflows', 'impact')).toMatchObject({ notes: [] });
    repo.write({ 'topologies/unwatched.yaml': CLEAN });
    const { notes } = await repo.json('init', 'no', '--workflows', 'impact', '--action', 'a/b@v3');
    expect(repo.read(pathOf('impact'))).toBe(
      mine.replace('[prod]', '[prod, "no"]').replace(REMOTE, 'a/b@v3'),
    );
    expect(notes).toContainEqual(expect.stringContaining('does not watch unwatched'));
  });

  it('gives an edited workflow the copy in place of the placeholder, or says that it cannot', async () => {
    const mine = `${released('review')}      - run: echo mine\n`;
    const sparse = edited(released('freshness'), 'persist-credentials: false', 'path: infra');
    const repo = workspace({ [pathOf('review')]: mine, [pathOf('freshness')]: sparse });
    const { notes } = await repo.json('init', '--workflows', 'review');
    expect(parse(repo.read(pathOf('review'))).jobs.review.steps).toEqual([
      ...parse(current('review')).jobs.review.steps,
      { run: 'echo mine' },
    ]);
    expect(repo.read(pathOf('freshness'))).toBe(sparse);
    expect(notes).toContainEqual(expect.stringMatching(/freshness\.yaml, make .* yourself/));
  });

  it('takes no other action for Cadastre', async () => {
    const mine = 'jobs: {a: {steps: [{uses: azure/setup-helm@v4}, {run: npx cadastre review}]}}\n';
    const repo = workspace({ [pathOf('review')]: mine });
    const { notes } = await repo.json('init', '--workflows', 'review', '--action', REMOTE);
    expect(repo.read(pathOf('review'))).toBe(mine);
    expect(notes).toContainEqual(expect.stringContaining(`use ${REMOTE} yourself`));
  });
});

it.each(workflowNames())('every job of %s that uses the copy can check it out', (name) => {
  const { on, jobs } = parse(current(name));
  const using = Object.values(jobs).filter(({ steps }) =>
    steps.some(({ uses }) => uses === COPIED_ACTION),
  );
  expect(using).not.toEqual([]);
  for (const { steps, permissions } of using) {
    const order = steps.map(({ id, uses }) => uses ?? id).join(' ');
    const base = 'pull_request' in on ? ' base-copy' : '';
    expect(order).toMatch(new RegExp(`actions/checkout@.*${base} ${COPIED_ACTION}`));
    expect(permissions.contents).toMatch(/read|write/);
  }
});

it('takes the copy from trusted code in a job that checks another ref out', () => {
  const template = edited(released('freshness'), 'persist-credentials: false', 'ref: other');
  expect(withAction('x.yaml', template, COPIED_ACTION)).toContain('id: base-copy');
});

describeWith(['git', 'bash', 'actionlint', 'zizmor'], 'init in a Git repository', () => {
  it('writes workflows that pass the linters, at the top, for a folder below it', async () => {
    const repo = workspace({ [`infra/${FILE}`]: CLEAN, [`other/${FILE}`]: CLEAN });
    repo.commit({ '.gitignore': 'actions/\n' });
    expect((await repo.json('-C', 'infra', 'init')).notes).toEqual([
      expect.stringContaining(`Git ignores ../${COPY}`),
    ]);
    const review = repo.read(pathOf('review'));
    expect(review).toContain('working-directory: infra\n');
    const files = workflowNames().map(pathOf);
    const actionlint = await repo.run('actionlint', ['-ignore', 'label "cadastre-', ...files]);
    expect(actionlint).toMatchObject({ exitCode: 0, stdout: '' });
    const zizmor = await repo.run('zizmor', ['--offline', ...files, `${COPY}/action.yml`]);
    expect(zizmor.exitCode, String(zizmor.stdout)).toBe(0);

    const { notes } = await repo.json('-C', 'other', 'init', '--workflows', 'review');
    expect(notes).toContainEqual(expect.stringContaining('"working-directory: other"'));
    expect(repo.read(pathOf('review'))).toBe(review);
  });

  it.each(['install', 'promote'])(
    "lets no folder start another's installs, where that one has %s",
    async (first) => {
      const repo = workspace({ [`infra/${FILE}`]: CLEAN, [`other/${FILE}`]: CLEAN });
      repo.commit();
      await repo.cadastre('-C', 'infra', 'init', '--workflows', first, '--action', REMOTE);
      const { written, notes } = await repo.json('-C', 'other', 'init');
      expect(written.join()).toContain('cadastre-review.yaml');
      expect(written.join()).not.toMatch(/cadastre-(?:install|promote|comment)/);
      expect(notes.join()).not.toContain('add a step');
    },
  );

  it("keeps the copy out of a step's inputs, and reports only other playbooks or pins", async () => {
    const play = '- hosts: all\n  tasks:\n    - include_tasks: "{{ folder }}/main.yaml"\n';
    const repo = workspace({
      [FILE]: `${CLEAN}layers: [tune]\n`,
      'cadastre.yaml': 'steps:\n  tune: {playbook: tune.yaml, reads: ["**/*.{js,py}"]}\n',
      'tune.yaml': play,
      [pathOf('review')]: released('review'),
    });
    const reviewed = async () => {
      const { topologies } = await repo.json('review', '--base', 'HEAD');
      repo.commit();
      return topologies.flatMap(({ changes }) => changes.map(({ message }) => message));
    };
    await repo.cadastre('init', '--workflows', 'none');
    repo.commit();
    await repo.cadastre('init', '--workflows', 'review');
    expect(await reviewed()).toEqual([]);
    repo.write({ [`${COPY}/dist/action.js`]: '' });
    expect(await reviewed()).toEqual([]);
    repo.write({ [`${COPY}/ansible/roles/kubeadm/tasks/main.yaml`]: '[]\n' });
    expect(await reviewed()).toEqual([
      expect.stringContaining(`move Cadastre from its copy of ${cadastreVersion()}`),
    ]);
  });

  it.each([`${COPY}/action`, COPY, '.github'])(
    "restores the base's copy over a change that makes %s a link",
    async (path) => {
      const repo = workspace({ 'elsewhere/launch.js': 'theirs' });
      const BASE = repo.commit({ [`${COPY}/action/launch.js`]: 'ours' });
      repo.write({ [path]: null });
      symlinkSync(repo.path('elsewhere'), repo.path(path));
      repo.commit();
      const [{ run }] = parse(readFileSync(packageFile('templates/steps/base-copy.yaml'), 'utf8'));
      await repo.run('bash', ['-e', '-c', run], { env: { BASE }, reject: true });
      expect(repo.read(`${COPY}/action/launch.js`)).toBe('ours');
      expect(readdirSync(repo.path('elsewhere'))).toEqual(['launch.js']);
      expect(repo.read('elsewhere/launch.js')).toBe('theirs');
    },
  );
});
