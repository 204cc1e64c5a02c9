// The part of act.test.ts that runs inside the network namespace: one change, from its review to
// its record.
import { runWorkflow } from '../../support/act.ts';
import { FakeGitHub } from '../../support/github/github.ts';
import type { GitHubEvent } from '../../support/github/model.ts';
import { TestCluster } from '../../support/kubernetes/test-cluster.ts';
import { standInLima } from '../../support/lima/index.ts';
import { writtenByInit } from '../../support/pipelines.ts';
import { Workspace } from '../../support/workspace.ts';
import { Hub, permissionsOf } from './hub.ts';
import { CONFIG, FILE, PROD } from './site.ts';

const github = await new FakeGitHub().start();
const cluster = await new TestCluster().start();
const stopSweeping = cluster.sweepNamespaces();
const runner = new Workspace();
try {
  const lima = standInLima(runner);
  process.env.PATH = runner.env.PATH;
  await cluster.addNode('cp1', { roles: ['control', 'worker'] });
  const hub = new Hub(github, {
    ...(await writtenByInit()),
    'cadastre.yaml': `${CONFIG}proof: {required: true, scenarios: [holds]}\n`,
  });
  const { repository } = hub;
  const { automation } = repository;
  const env = { ...hub.env, CADASTRE_HOME: runner.home, SITE_KUBECONFIG: cluster.kubeconfig };
  const args = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const play = (name: string, event: GitHubEvent) =>
    runWorkflow(repository, `.github/workflows/cadastre-${name}.yaml`, {
      event,
      args,
      token: github.token({ permissions: permissionsOf(name) }),
    });
  const fresh = () => play('freshness', automation.dispatch('cadastre-freshness.yaml'));

  const commit = repository.commit('change', { [FILE]: `layers: [note]\n${PROD}` });
  const request = repository.pulls.open('change');
  const opened = repository.lastEvent('pull_request');
  const review = async () => {
    const result = await play('review', opened);
    return { ...result, comment: request.comments[0]?.body };
  };
  const unproven = await review();
  const stale = await fresh();

  const asked = automation.dispatch('cadastre-prove.yaml', {
    commit,
    pull: String(request.number),
  });
  const proof = await play('prove', asked);
  const proven = await review();

  const merged = repository.pulls.merge(request);
  // The one API server was the bench's, and now stands for production's.
  await cluster.remove({ kind: 'ConfigMap', namespace: 'kube-system', name: 'cadastre' });
  const dispatched = automation.dispatch('cadastre-install.yaml', {
    topology: 'prod',
    confirm: 'prod',
  });
  const install = await play('install', dispatched);

  const { checks, statuses, deployments, reruns } = automation;
  const comments = request.comments.map(({ body }) => body);
  const seen = {
    checks,
    statuses,
    deployments,
    reruns,
    comments,
    records: hub.records,
    main: hub.head,
    vms: lima.vms('prod-bench'),
  };
  console.log(
    JSON.stringify({
      commit,
      merged,
      unproven,
      stale,
      proof,
      proven,
      install,
      fresh: await fresh(),
      ...seen,
    }),
  );
} finally {
  stopSweeping();
  runner.remove();
  await Promise.all([cluster.stop(), github.stop()]);
}
