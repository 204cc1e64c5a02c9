// The part of install.test.ts that runs inside the network namespace: the README's first steps,
// with the installed program whose folder is the argument.
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ACTION_COPY } from '../../core/model/inputs/action-copy.ts';
import { runWorkflow } from '../support/act.ts';
import { FakeGitHub } from '../support/github/github.ts';
import { MAINTAINER } from '../support/github/model.ts';
import { blocksOf } from '../support/manual.ts';
import { Workspace } from '../support/workspace.ts';

const FILE = 'topologies/prod.yaml';

const github = await new FakeGitHub().start();
const home = new Workspace();
try {
  const site = github.createRepository('example/clusters');
  const programs = {
    gh: `[ "$1" = pr ] || { git remote add origin '${site.git.folder}' && git push --quiet origin main; }`,
    edit: `sed -i '/^nodes:/a\\  - {name: node2, ansible_host: 192.0.2.12}' "$1"`,
  };
  for (const [name, text] of Object.entries(programs)) {
    writeFileSync(join(home.scratch, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }
  // Settings of a person's own, each of which could damage the copy as it is committed.
  home.write({ ignored: 'dist/\n*.wasm\nfiles/\n', attributes: '*.wasm text\n' });
  home.git('config', '--global', 'core.excludesFile', home.path('ignored'));
  home.git('config', '--global', 'core.attributesFile', home.path('attributes'));
  const PATH = [process.argv[2], home.scratch, home.env.PATH].join(delimiter);
  const typed = (commands: string) =>
    home.run('sh', ['-ec', commands], { env: { PATH, EDITOR: 'edit' }, reject: true });

  await typed(blocksOf('README.md', 'sh start'));
  const { stdout: damaged } = await typed(`
    git -c core.autocrlf=true clone --quiet clusters clone && cd clone/${ACTION_COPY}
    sha256sum --check --quiet SHA256SUMS || true`);
  const review = async (branch: string) => {
    site.noticePushes(MAINTAINER);
    const request = site.pulls.open(branch);
    const result = await runWorkflow(site, '.github/workflows', {
      args: ['--job', 'review'],
      token: github.token({
        permissions: { actions: 'read', contents: 'read', pull_requests: 'write' },
      }),
    });
    return { ...result, comments: request.comments.map(({ body }) => body) };
  };
  const first = await review('add-node2');

  // act refuses the whole folder if it cannot read one workflow, so this has them all.
  await typed(`cd clusters && git switch --quiet main && cadastre init --yes
    git add --all && git commit --message Pipelines && git push --quiet origin main`);
  site.noticePushes(MAINTAINER);
  site.commit('tamper', {
    [FILE]: `${site.read(FILE)}network: {pod_subnet: 10.200.0.0/16}\n`,
    'cadastre.yaml': 'artifacts: [{topology: prod, template: hosts.j2, output: hosts}]\n',
    'hosts.j2': 'workers={{ worker_nodes | join(",") }}',
    hosts: 'workers=node1',
    'package.json': '{"type": "commonjs"}',
    [`${ACTION_COPY}/action/launch.js`]: "console.log('The change was run.');",
  });
  console.log(JSON.stringify({ damaged, first, tampered: await review('tamper') }));
} finally {
  home.remove();
  await github.stop();
}
