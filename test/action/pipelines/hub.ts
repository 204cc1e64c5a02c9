// The site on the fake GitHub.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diskTree } from '../../../core/base/files/disk.ts';
import { Git } from '../../../core/base/git/git.ts';
import { commitTree } from '../../../core/base/git/trees.ts';
import { openRepository } from '../../../core/model/repository/repository.ts';
import { requireValid } from '../../../core/model/repository/select.ts';
import { fingerprint } from '../../../core/model/topology/fingerprint.ts';
import { packageFile } from '../../../core/package-files.ts';
import { playbooksDigest } from '../../../core/proof/playbooks.ts';
import type { RunRecord } from '../../../core/runs/record.ts';
import { type ActionRun, runAction } from '../../support/action.ts';
import type { FakeGitHub } from '../../support/github/github.ts';
import type { Permissions } from '../../support/github/model.ts';
import type { FakeRepository, Files } from '../../support/github/repository.ts';
import { recordFiles, SITE } from './site.ts';

const BRANCH = 'cadastre/runs';
const WORKFLOWS = ['review', 'prove', 'install', 'freshness'];

export function template(name: string): string {
  return packageFile(`templates/workflows/${name}.yaml`);
}

/** act gives every job of a workflow one token, so it holds all that any of them declares. */
export function permissionsOf(name: string): Permissions {
  const declared = [
    ...readFileSync(template(name), 'utf8').matchAll(/^ +([\w-]+): (read|write) #/gm),
  ];
  const writesLast = declared.toSorted(([, , left = ''], [, , right = '']) =>
    left.localeCompare(right),
  );
  return Object.fromEntries(
    writesLast.map(([, scope = '', level]) => [scope.replace('-', '_'), level]),
  );
}

/** What a proof of prod in a folder, or in one of its commits, is bound to. */
export async function binding(folder: string, commit?: string) {
  const tree = commit
    ? await commitTree(new Git(folder, { PATH: process.env.PATH }), commit)
    : diskTree(folder);
  const repository = await openRepository(tree);
  const [entry] = [...repository.topologies.values()].filter(({ name }) => name === 'prod');
  if (!entry) throw new Error('There is no topology prod.');
  const { topology } = requireValid(repository, entry);
  return {
    fingerprint: fingerprint(topology),
    playbooks: await playbooksDigest(repository, topology),
  };
}

export class Hub {
  readonly repository: FakeRepository;
  /** What one runner keeps from job to job. */
  readonly env: Record<string, string>;

  constructor(github: FakeGitHub, files: Files = {}) {
    const workflows = WORKFLOWS.map((name) => [
      `.github/workflows/cadastre-${name}.yaml`,
      readFileSync(template(name)),
    ]);
    this.repository = github.createRepository('example/infra', {
      ...SITE,
      ...Object.fromEntries(workflows),
      ...files,
    });
    this.env = {
      CADASTRE_HOME: join(github.folder, 'state'),
      SITE_NOTES: join(github.folder, 'notes'),
      GITHUB_RUN_ID: '7',
    };
    mkdirSync(join(github.folder, 'notes'));
  }

  get head(): string {
    return this.repository.branches.get('main') ?? '';
  }

  /** The records on the data branch, oldest first. */
  get records(): RunRecord[] {
    const { git, branches } = this.repository;
    const tip = branches.get(BRANCH);
    const paths = tip
      ? git.run(['ls-tree', '-r', '--name-only', tip, 'runs']).split('\n').filter(Boolean)
      : [];
    const records = paths.map(
      (path): RunRecord => JSON.parse(this.repository.read(path, BRANCH) ?? ''),
    );
    return records.sort((left, right) => left.started.localeCompare(right.started));
  }

  /** What the playbook `note` left. */
  note(name: string): string | undefined {
    const file = join(this.env.SITE_NOTES ?? '', name);
    return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  }

  record(...records: RunRecord[]): void {
    this.repository.commit(BRANCH, recordFiles(...records));
  }

  binding(revision = 'main') {
    return binding(this.repository.git.folder, revision);
  }

  /** Opens a pull request with one commit, and merges it. */
  merge(files: Files) {
    const branch = `change-${this.repository.events.length}`;
    this.repository.commit(branch, files);
    const request = this.repository.pulls.open(branch);
    this.repository.pulls.merge(request);
    return request;
  }

  /** Runs the Action as a dispatched workflow would. */
  dispatch(
    command: string,
    inputs: Record<string, string>,
    { branch = 'main', ...run }: ActionRun & { branch?: string } = {},
  ) {
    const event = this.repository.emit('workflow_dispatch', 'maintainer', {
      ref: `refs/heads/${branch}`,
      inputs,
    });
    return runAction(this.repository, {
      event,
      ...run,
      inputs: { command, ...inputs },
      env: { ...this.env, ...run.env },
    });
  }
}
