// Many repositories share one cluster: each has layers of its own, whose signals are in its own
// namespace.
import { getOctokit } from '@actions/github';
import { readMarker } from '../../core/drift/proposals/marker.ts';
import { type RunOptions, runPass } from '../../core/drift/proposals/pass.ts';
import type { HostReader } from '../../core/drift/proposals/survey.ts';
import { requireOutputs } from '../../core/model/repository/regenerate.ts';
import { openRepository } from '../../core/model/repository/repository.ts';
import { requireValid } from '../../core/model/repository/select.ts';
import { ObjectCache } from '../../core/systems/github/objects.ts';
import { FILE, PROD } from '../core/drift/fixtures.ts';
import { MANIFEST } from '../support/bot.ts';
import type { FakeGitHub } from '../support/github/github.ts';
import type { Issue } from '../support/github/model.ts';
import type { FakeRepository } from '../support/github/repository.ts';
import type { TestCluster } from '../support/kubernetes/test-cluster.ts';
import { EMPTY_TREE, overlayTree } from '../support/trees.ts';

export { FILE, PROD };

export const declaring = (...layers: string[]): string => `${PROD}layers: [${layers.join(', ')}]\n`;

/** The cluster that `PROD` describes. */
export async function asDeclared(k8s: TestCluster): Promise<void> {
  await Promise.all([
    k8s.mark('prod'),
    k8s.addNode('cp1', { roles: ['control'], address: '192.0.2.1' }),
    k8s.addNode('node1', { address: '192.0.2.11' }),
  ]);
}

function signalOf(namespace: string, name: string) {
  return { kind: 'Deployment', namespace, name };
}

export function configFor(namespace: string): string {
  const steps = ['alpha', 'beta', 'gamma'].map(
    (name) =>
      `  ${name}: {playbook: layer.yaml, signal: ${JSON.stringify(signalOf(namespace, name))}}\n`,
  );
  return `steps:\n${steps.join('')}`;
}

/** A repository's files, with those that its topology generates. */
export async function filesFor(
  namespace: string,
  topology: string = PROD,
): Promise<Record<string, string>> {
  const files = { [FILE]: topology, 'cadastre.yaml': configFor(namespace), 'layer.yaml': '[]\n' };
  const edits = Object.entries(files).map(([path, text]) => ({ path, content: Buffer.from(text) }));
  const repository = await openRepository(overlayTree(EMPTY_TREE, edits));
  const generated = repository.topologyFiles.map((file) =>
    requireOutputs(repository, requireValid(repository, file).topology),
  );
  const builtIn = (await Promise.all(generated)).flatMap((outputs) => outputs.builtIn);
  return { ...files, ...Object.fromEntries(builtIn.map(({ path, text }) => [path, text])) };
}

export class TestSite {
  readonly repo: FakeRepository;
  readonly #k8s: TestCluster;

  constructor(repo: FakeRepository, k8s: TestCluster) {
    this.repo = repo;
    this.#k8s = k8s;
  }

  async install(...layers: string[]): Promise<void> {
    for (const layer of layers) await this.#k8s.addSignal(signalOf(this.repo.name, layer));
  }

  async uninstall(...layers: string[]): Promise<void> {
    for (const layer of layers) await this.#k8s.remove(signalOf(this.repo.name, layer));
  }

  /** Someone clicks the box of the item whose line holds `text`. */
  click(pull: Issue, text: string, by?: string): void {
    const flip = (line: string) =>
      line.replace(/^- \[(.)\]/, (_box, mark) => (mark === 'x' ? '- [ ]' : '- [x]'));
    const lines = pull.body.split('\n').map((line) => (line.includes(text) ? flip(line) : line));
    // The web editor saves Windows line ends.
    this.repo.issues.edit(pull, { body: lines.join('\n').replace(/\r?\n/g, '\r\n') }, by);
  }

  /** The bot's threads of one kind, oldest first. */
  threads(kind: string): Issue[] {
    return this.repo.issues.threads.filter(({ body }) => readMarker(body ?? '')?.kind === kind);
  }

  /** The one that is open. */
  open(kind: string): Issue {
    const [only, ...others] = this.threads(kind).filter(({ state }) => state === 'open');
    if (!only || others.length > 0) {
      throw new Error(`Not exactly one ${kind} is open:\n${this.overview().join('\n')}`);
    }
    return only;
  }

  /** A line for each of the bot's threads, such as `refresh open undeclared-layer:alpha`. */
  overview(): string[] {
    return this.repo.issues.threads.flatMap(({ body, state, pull }) => {
      const marker = readMarker(body ?? '');
      return marker
        ? [[marker.kind, pull?.mergedAt ? 'merged' : state, ...marker.items].join(' ')]
        : [];
    });
  }

  get writes(): string[] {
    const own = this.repo.github.writes.filter(({ path }) =>
      path.startsWith(`/repos/${this.repo.fullName}/`),
    );
    return own.map(({ operation }) => operation);
  }

  /** What a pass writes. Nothing, if it is idle. */
  async writesOfPass(options: Parameters<TestSite['pass']>[0] = {}): Promise<string[]> {
    const before = this.writes.length;
    await this.pass(options);
    return this.writes.slice(before);
  }

  /**
   * A pass in this process. Its client neither paces nor repeats, so a fault ends it as a crash
   * would.
   */
  async pass(
    options: RunOptions & {
      kubeconfig?: string;
      folder?: string;
      cache?: ObjectCache;
      readHosts?: HostReader;
    } = {},
  ) {
    const { github, owner, name } = this.repo;
    const { kubeconfig = this.#k8s.kubeconfig, folder = '', cache = new ObjectCache() } = options;
    const { login } = github.app;
    const client = getOctokit(github.token({ login, permissions: MANIFEST.default_permissions }), {
      baseUrl: github.url,
    });
    const site = { github: client, repository: { owner, repo: name }, login, folder, cache };
    const watched = { topology: 'prod', kubeconfig, readHosts: options.readHosts };
    const [outcome] = await runPass(site, [watched], options);
    if (!outcome || 'error' in outcome) throw outcome?.error;
    return outcome;
  }
}

export async function createSite(
  github: FakeGitHub,
  k8s: TestCluster,
  name: string,
  topology?: string,
) {
  return new TestSite(
    github.createRepository(`example/${name}`, await filesFor(name, topology)),
    k8s,
  );
}
