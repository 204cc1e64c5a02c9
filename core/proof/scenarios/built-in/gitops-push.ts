import { valueAt } from '../../../base/yaml/value.ts';
import type { Cluster } from '../../../systems/kubernetes/cluster.ts';
import type { ObjectRef } from '../../../systems/kubernetes/kinds.ts';
import { type Assessment, READY } from '../../../systems/kubernetes/readiness/assessment.ts';
import { needsBuiltInLayer } from '../needs.ts';
import { fail } from '../outcome.ts';
import { podSpec, runPod, shellContainer } from '../pods.ts';
import type { StepScenario } from '../scenario.ts';
import { imageOf, serverSpec, startServer } from '../servers.ts';
import { type Stage, token } from '../stage.ts';

const NAMESPACE = 'argocd';
const ARGO_API = 'argoproj.io/v1alpha1';
/** Its image has Git. */
const REPO_SERVER = {
  kind: 'Deployment',
  namespace: NAMESPACE,
  name: 'argocd-repo-server',
} as const;
const GIT_PORT = 9418;
const DEPLOYED = 'pushed';

const SERVE = `
export HOME="$PWD"
git init --quiet --bare --initial-branch=main app.git
exec git daemon --listen="$POD_IP" --port="$1" --base-path=. --export-all --enable=receive-pack`;

const PUSH = `
export HOME="$PWD"
git clone --quiet "$1" app
cd app
echo "$2" > manifest.json
git add manifest.json
git -c user.name=Cadastre -c user.email=scenario@cadastre.invalid commit --quiet --message=Deploy
git push --quiet origin HEAD:refs/heads/main`;

export const GITOPS_PUSH: StepScenario = {
  id: 'gitops-push',
  type: 'gitops',
  description: 'Argo CD deploys what is pushed to a Git repository in the cluster',
  addedLater: true,
  skipReason: (topology, catalog) => needsBuiltInLayer(topology, catalog, 'gitops'),
  async play(stage) {
    const image = await imageOf(stage, REPO_SERVER);
    await stage.open();
    const server = { ...shellContainer(stage, SERVE, String(GIT_PORT)), image };
    const { host } = await startServer(stage, 'git', serverSpec(server, GIT_PORT));
    const url = `git://${host}/app.git`;
    const push = async (name: string): Promise<string> => {
      const text = token();
      const metadata = { name: DEPLOYED };
      const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { text } };
      const client = { ...shellContainer(stage, PUSH, url, JSON.stringify(manifest)), image };
      const { succeeded, report } = await runPod(stage, name, podSpec(client));
      return succeeded ? text : fail('a pod could not push', report.split('\n'));
    };

    const first = await push('first-push');
    const application = await createApplication(stage, url);
    await stage.waitFor('Argo CD to deploy the first commit', (cluster) =>
      assessDeployment(cluster, stage, application, first),
    );
    const second = await push('second-push');
    // A forge's webhook does the same. Without it, Argo CD looks only every few minutes.
    const annotations = { 'argocd.argoproj.io/refresh': 'normal' };
    await stage.cluster.patch(application, { metadata: { annotations } });
    await stage.waitFor('Argo CD to deploy the second commit', (cluster) =>
      assessDeployment(cluster, stage, application, second),
    );
    return 'Argo CD deployed a commit, and then the next one that was pushed';
  },
};

async function createApplication(stage: Stage, repoURL: string): Promise<ObjectRef> {
  const destination = { server: 'https://kubernetes.default.svc', namespace: stage.namespace };
  // Any pod can push to the repository, so it may deploy only ConfigMaps, and only here.
  const project = await stage.createIn(NAMESPACE, {
    apiVersion: ARGO_API,
    kind: 'AppProject',
    metadata: { name: 'project' },
    spec: {
      sourceRepos: [repoURL],
      destinations: [destination],
      namespaceResourceWhitelist: [{ group: '', kind: 'ConfigMap' }],
    },
  });
  return stage.createIn(NAMESPACE, {
    apiVersion: ARGO_API,
    kind: 'Application',
    metadata: { name: 'app' },
    spec: {
      project: project.name,
      // `directory` keeps Argo CD from running a pushed chart or kustomization.
      source: { repoURL, targetRevision: 'main', path: '.', directory: { include: '*.json' } },
      destination,
      syncPolicy: { automated: {} },
    },
  });
}

async function assessDeployment(
  cluster: Cluster,
  { namespace }: Stage,
  subject: ObjectRef,
  text: string,
): Promise<Assessment> {
  const deployed = await cluster.get({ kind: 'ConfigMap', namespace, name: DEPLOYED });
  if (deployed?.data?.text === text) return READY;
  const application = await cluster.get(subject);
  const status = (...path: (string | number)[]): unknown =>
    valueAt(application, ['status', ...path]);
  const complaint = status('conditions', 0, 'message') ?? status('operationState', 'message');
  const sync = `its sync is ${status('sync', 'status') ?? 'not begun'}`;
  return { state: 'progressing', subject, reason: complaint ? `${sync}: ${complaint}` : sync };
}
