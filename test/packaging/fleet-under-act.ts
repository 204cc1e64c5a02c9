// The part of install.test.ts that runs inside the network namespace: one change to a shared file,
// from its review to prod, and then a layer's removal. The argument is the folder of the
// installed program.
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { permissionsOf } from '../action/pipelines/hub.ts';
import { config, SHARED, STAGING, shared, topology } from '../core/converge/admission/fleet.ts';
import { runWorkflow } from '../support/act.ts';
import { FakeGitHub } from '../support/github/github.ts';
import { type GitHubEvent, MAINTAINER } from '../support/github/model.ts';
import { Workspace } from '../support/workspace.ts';

const NOTE = `- hosts: control_host
  gather_facts: false
  tasks:
    - copy: {content: "{{ ntp }}", dest: "{{ lookup('env', 'SITE_NOTES') }}/{{ stack_id }}"}
`;

const github = await new FakeGitHub().start();
const home = new Workspace();
try {
  const site = github.createRepository('example/clusters');
  const PATH = [process.argv[2], home.env.PATH].join(delimiter);
  async function typed(commands: string) {
    await home.run('sh', ['-ec', commands], { env: { PATH }, reject: true });
    site.noticePushes(MAINTAINER);
  }
  function play(name: string, event: GitHubEvent) {
    return runWorkflow(site, `.github/workflows/cadastre-${name}.yaml`, {
      event,
      args: ['--env', `CADASTRE_HOME=${home.home}`, '--env', `SITE_NOTES=${home.scratch}`],
      token: github.token({ permissions: permissionsOf(name) }),
    });
  }
  function install(name: string) {
    const inputs = { topology: name, confirm: name };
    return play('install', site.automation.dispatch('cadastre-install.yaml', inputs));
  }
  const applied: object[] = [];
  function readBack() {
    const noteOf = (name: string) => readFileSync(join(home.scratch, name), 'utf8');
    applied.push({ staging: noteOf('staging'), prod: noteOf('prod') });
  }

  home.write({
    'cadastre.yaml': config('  staging: {on_merge: true}\n  prod: {after: [staging]}\n'),
    [SHARED]: shared('vars: {ntp: a.example}\n'),
    [STAGING]: topology('s1'),
    'topologies/prod.yaml': topology('p1'),
    'playbooks/note.yaml': NOTE,
    'playbooks/extra.yaml': NOTE,
  });
  await typed(`git init --initial-branch=main && cadastre init --yes && cadastre generate
    git add --all && git commit --message Start
    git remote add origin '${site.git.folder}' && git push --quiet origin main`);
  const passing = [await install('staging'), await install('prod')];
  readBack();

  home.write({ [SHARED]: shared('vars: {ntp: b.example}\n') });
  await typed(`git switch --create ntp && cadastre generate
    git commit --all --message 'Change the time server' && git push --quiet origin ntp`);
  const request = site.pulls.open('ntp');
  passing.push(await play('review', site.lastEvent('pull_request')));
  const reviewed = request.comments[0]?.body;

  site.pulls.merge(request);
  passing.push(await play('promote', site.lastEvent('push')));
  const onMerge = site.lastEvent('workflow_dispatch');
  const awaiting = request.comments[1];
  const awaited = awaiting?.body;

  site.issues.comment(request, '/cadastre install prod --confirm prod', MAINTAINER);
  passing.push(await play('comment', site.lastEvent('issue_comment')));
  const asked = site.lastEvent('workflow_dispatch');
  const refused = await play('install', asked);
  readBack();

  for (const event of [onMerge, asked]) {
    passing.push(await play('install', event));
    readBack();
  }
  const settled = awaiting?.body;

  await typed('git switch --quiet main && git pull --quiet origin main');
  const undoable = 'playbooks/note.yaml, destroy: playbooks/undo.yaml';
  home.write({
    [SHARED]: home.read(SHARED).replace('[note]', '[]'),
    'cadastre.yaml': home.read('cadastre.yaml').replace('playbooks/note.yaml', undoable),
    'playbooks/undo.yaml': NOTE.replace('{{ ntp }}', 'removed'),
  });
  await typed(`cadastre generate && git add --all && git commit --message 'Drop the note'
    git push --quiet origin main`);
  const removal = { topology: 'staging', step: 'note', confirm: 'staging' };
  passing.push(await play('remove', site.automation.dispatch('cadastre-remove.yaml', removal)));
  readBack();
  console.log(JSON.stringify({ passing, reviewed, awaited, refused, applied, settled }));
} finally {
  home.remove();
  await github.stop();
}
