import { join } from 'node:path';
import { Automation } from './automation.ts';
import { BareRepository, NO_COMMIT } from './bare-repository.ts';
import type { FakeGitHub } from './github.ts';
import { Issues } from './issues.ts';
import { type GitHubEvent, MAINTAINER, now, type Role } from './model.ts';
import { Pulls } from './pulls.ts';
import { repositoryView, signatureOf, userView } from './views.ts';

/** Null deletes a file. */
export type Files = Record<string, string | Uint8Array | null>;

export class FakeRepository {
  readonly github: FakeGitHub;
  readonly fullName: string;
  readonly owner: string;
  readonly name: string;
  readonly defaultBranch = 'main';
  readonly git: BareRepository;
  readonly issues: Issues = new Issues(this);
  readonly pulls: Pulls = new Pulls(this);
  readonly automation: Automation = new Automation(this);
  readonly collaborators = new Map<string, Role>([[MAINTAINER, 'write']]);
  /** All that happened here, oldest first. */
  readonly events: (GitHubEvent & { at: string })[] = [];
  /** As a ruleset over every branch would, for the API. */
  blocksForcePushes = false;
  #branches = new Map<string, string>();

  constructor(github: FakeGitHub, fullName: string) {
    this.github = github;
    this.fullName = fullName;
    [this.owner = '', this.name = ''] = fullName.split('/');
    this.git = new BareRepository(
      join(github.folder, `${fullName.replace('/', '+')}.git`),
      this.defaultBranch,
    );
  }

  get url(): string {
    return `${this.github.url}/${this.fullName}`;
  }

  /** Each branch with its commit. */
  get branches(): ReadonlyMap<string, string> {
    return this.#branches;
  }

  read(path: string, revision: string = this.defaultBranch): string | undefined {
    return this.git.blob(`${revision}:${path}`)?.toString();
  }

  /**
   * A person pushes one commit. A new branch starts at the default one; `from` starts elsewhere, by
   * force if need be.
   */
  commit(
    branch: string,
    files: Files,
    options: { by?: string; message?: string; from?: string; asLinks?: boolean } = {},
  ): string {
    const { by = MAINTAINER, message = 'Change the cluster', from } = options;
    const parent = from
      ? this.git.resolve(from)
      : (this.branches.get(branch) ?? this.branches.get(this.defaultBranch));
    const mode = options.asLinks ? '120000' : '100644';
    const edits = Object.entries(files).map(([path, content]) => {
      return { path, mode, sha: content === null ? null : this.git.writeBlob(content) };
    });
    const tree = this.git.writeTree(parent, edits);
    const author = signatureOf(by);
    const sha = this.git.writeCommit({
      tree,
      parents: parent ? [parent] : [],
      author,
      committer: author,
      message,
    });
    this.setRef(`refs/heads/${branch}`, sha, by);
    return sha;
  }

  /** Null deletes the ref. */
  setRef(ref: string, sha: string | null, by: string = MAINTAINER): void {
    this.git.setRef(ref, sha);
    this.noticePushes(by);
  }

  /** Announces every branch that has moved, and brings the pull requests up to date. */
  noticePushes(by: string): void {
    const known = this.#branches;
    const heads = [...this.git.refs()].filter(([ref]) => ref.startsWith('refs/heads/'));
    this.#branches = new Map(heads.map(([ref, sha]) => [ref.slice('refs/heads/'.length), sha]));
    for (const branch of new Set([...known.keys(), ...this.branches.keys()])) {
      const before = known.get(branch) ?? NO_COMMIT;
      const after = this.branches.get(branch) ?? NO_COMMIT;
      if (before === after) continue;
      const created = before === NO_COMMIT;
      const deleted = after === NO_COMMIT;
      const forced = !created && !deleted && this.git.mergeBase(before, after) !== before;
      this.emit('push', by, {
        ref: `refs/heads/${branch}`,
        before,
        after,
        created,
        deleted,
        forced,
        commits: [],
      });
      this.pulls.follow(branch, by);
    }
  }

  emit(name: string, by: string, fields: object): GitHubEvent {
    const installation = this.github.app.installationFor(this.fullName);
    const payload = {
      ...fields,
      repository: repositoryView(this),
      sender: userView(by),
      installation: installation && { id: installation.id },
    };
    const event = { id: crypto.randomUUID(), name, payload, at: now() };
    this.events.push(event);
    if (installation) this.github.webhooks.announce(event);
    return event;
  }

  lastEvent(name: string): GitHubEvent {
    const event = this.events.findLast((candidate) => candidate.name === name);
    if (!event) throw new Error(`${this.fullName} has had no ${name} event.`);
    return event;
  }
}
