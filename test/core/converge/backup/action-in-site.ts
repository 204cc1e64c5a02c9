// Runs inside a site's network: the Action's scheduled backup of the repository in this folder.
import { readFileSync } from 'node:fs';
import { Hub } from '../../../action/pipelines/hub.ts';
import { FILE } from '../../../action/pipelines/site.ts';
import { runAction } from '../../../support/action.ts';
import { FakeGitHub } from '../../../support/github/github.ts';

const [recipients = '', output = ''] = process.argv.slice(2);
const github = await new FakeGitHub().start();
try {
  const hub = new Hub(github, {
    [FILE]: null,
    'cadastre.yaml': null,
    'topologies/broken.yaml': 'nodes: 3\n',
    'topologies/site.yaml': readFileSync('topologies/site.yaml'),
  });
  const { exitCode, summary } = await runAction(hub.repository, {
    event: { name: 'schedule', payload: {} },
    inputs: { command: 'backup', recipients, output },
    env: { ...hub.env, HTTPS_PROXY: '' },
  });
  console.log(JSON.stringify({ exitCode, summary, records: hub.records }));
} finally {
  await github.stop();
}
