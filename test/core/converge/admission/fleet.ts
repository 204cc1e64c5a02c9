// Staging and prod in one Git repository, with records as runs of its commits would leave them.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Git } from '../../../../core/base/git/git.ts';
import { commitTree } from '../../../../core/base/git/trees.ts';
import { precedencesOf } from '../../../../core/converge/admission/order.ts';
import type { InstallHistory } from '../../../../core/converge/admission/predecessors.ts';
import { standingsAt } from '../../../../core/converge/admission/standing.ts';
import { openRepository, type Repository } from '../../../../core/model/repository/repository.ts';
import { requireValid } from '../../../../core/model/repository/select.ts';
import type { RunRecord } from '../../../../core/runs/record.ts';
import { revisionOf } from '../../../../core/runs/revision.ts';
import { Memo } from '../../../../core/systems/github/memo.ts';
import { Hub } from '../../../action/pipelines/hub.ts';
import { NOTE, run } from '../../../action/pipelines/site.ts';
import type { FakeGitHub } from '../../../support/github/github.ts';
import type { Files } from '../../../support/github/repository.ts';

export const SHARED = 'topologies/shared/site.yaml';
export const STAGING = 'topologies/staging.yaml';
export const AFTER = '  prod: {after: [staging]}\n';

export function shared(more = 'vars: {ntp: a}\n'): string {
  return `kubernetes: {installer: external}
storage: {backend: local-path}
exposition: {mode: nodeport}
layers: [note]
${more}`;
}

export function topology(node: string, more = ''): string {
  return `extends: shared/site.yaml\nnodes:\n  - {name: ${node}, roles: [control, worker]}\n${more}`;
}

export function config(installs = AFTER, steps = ''): string {
  return `steps:
  note: {playbook: playbooks/note.yaml}
  extra: {playbook: playbooks/extra.yaml}
${steps}installs:
${installs || '  {}\n'}`;
}

export class Fleet extends Hub {
  readonly runs: RunRecord[] = [];
  readonly #git: Git;
  readonly #first = this.head;
  readonly #opened = new Memo<Repository>();
  readonly #history: InstallHistory = {
    runsOf: async (name) => this.runs.filter(({ topology }) => topology === name),
    pullsOf: async (commit) =>
      this.repository.pulls.all
        .filter(({ pull }) => pull.landed?.includes(commit))
        .map(({ number }) => number),
  };

  constructor(github: FakeGitHub, files: Files = {}) {
    super(github, {
      'cadastre.yaml': config(),
      [SHARED]: shared(),
      [STAGING]: topology('s1'),
      'topologies/prod.yaml': topology('p1'),
      'playbooks/extra.yaml': NOTE,
      ...files,
    });
    // Only commits are read, but Git wants a work tree to say where its top is.
    const folder = join(github.folder, 'work');
    mkdirSync(join(folder, '.git'), { recursive: true });
    const env = {
      PATH: process.env.PATH,
      GIT_DIR: this.repository.git.folder,
      GIT_WORK_TREE: folder,
    };
    this.#git = new Git(folder, env);
  }

  /** Records a run of the default branch: a whole one that passed, unless told otherwise. */
  async ran(name: string, fields: Partial<RunRecord> = {}): Promise<RunRecord> {
    const { commit, repository } = await this.#merged();
    const revision = await revisionOf(repository, name);
    const steps = Object.keys(revision?.inputs ?? {}).map(
      (step) => ({ name: step, status: 'passed' }) as const,
    );
    const record = run({ topology: name, commit, ...revision, steps, ...fields });
    this.runs.push(record);
    return record;
  }

  /** Pushes one commit, which costs less than a pull request. */
  push(files: Files): void {
    this.repository.commit('main', files);
  }

  /** Goes back to the first commit with no run, which costs less than a new repository. */
  reset(files: Files = {}): this {
    this.runs.length = 0;
    if (Object.keys(files).length === 0) this.repository.setRef('refs/heads/main', this.#first);
    else this.repository.commit('main', files, { from: this.#first });
    return this;
  }

  async converge(): Promise<this> {
    await this.ran('staging');
    await this.ran('prod');
    return this;
  }

  async precedences() {
    const head = await this.#merged();
    const entry = head.repository.topologies.get('prod');
    if (!entry) throw new Error('There is no topology prod.');
    const candidate = { ...head, entry: requireValid(head.repository, entry), rendering: {} };
    return precedencesOf(candidate, this.#history);
  }

  /** Why prod must wait, if it must. */
  async hold(): Promise<string | undefined> {
    return (await this.precedences()).find(({ hold }) => hold)?.hold?.problem;
  }

  async standings() {
    return standingsAt(await this.#merged(), this.#history);
  }

  /** The topologies whose install would start by itself. */
  async due(): Promise<string[]> {
    return (await this.standings()).filter(({ isDue }) => isDue).map(({ name }) => name);
  }

  async #merged() {
    const commit = this.head;
    const open = async () => openRepository(await commitTree(this.#git, commit));
    return { git: this.#git, commit, repository: await this.#opened.get(commit, open) };
  }
}
