import { parse } from 'yaml';
import { found, type GitHubEvent, MAINTAINER, Refusal } from './model.ts';
import type { FakeRepository } from './repository.ts';

export interface CheckRun {
  id: number;
  name: string;
  head_sha: string;
  status: string;
  conclusion?: string;
  details_url?: string;
  output?: { title: string; summary: string };
}

export interface Deployment {
  id: number;
  sha: string;
  environment: string;
  production_environment?: boolean;
  /** Oldest first. */
  statuses: { state: string; description?: string; log_url?: string }[];
}

export interface CommitStatus {
  id: number;
  sha: string;
  context: string;
  state: string;
  description?: string;
  target_url?: string;
}

type DeclaredInputs = Record<string, { required?: boolean; default?: unknown }>;

/** What a repository's workflows are asked to do, and what they report. Nothing here runs one. */
export class Automation {
  readonly checks: CheckRun[] = [];
  readonly deployments: Deployment[] = [];
  /** Oldest first. */
  readonly statuses: CommitStatus[] = [];
  /** The ids of the workflow runs that were started again. */
  readonly reruns: number[] = [];
  /** What every workflow run says of itself. */
  runStatus: 'in_progress' | 'completed' = 'completed';
  /** Whether the runs are over 30 days old, and so cannot be started again. */
  runsExpired = false;
  readonly #repository: FakeRepository;

  constructor(repository: FakeRepository) {
    this.#repository = repository;
  }

  /** A commit's latest status of each context. */
  statusesOf(sha: string): CommitStatus[] {
    const own = this.statuses.filter((status) => status.sha === sha);
    return [...new Map(own.map((status) => [status.context, status])).values()];
  }

  /** Starts a file of .github/workflows, which must be on the default branch. */
  dispatch(
    file: string,
    given: Record<string, unknown> = {},
    options: { by?: string; ref?: string } = {},
  ): GitHubEvent {
    const repository = this.#repository;
    const { by = MAINTAINER, ref = repository.defaultBranch } = options;
    const workflow = `.github/workflows/${file}`;
    const branch = ref.replace(/^refs\/heads\//, '');
    found(repository.read(workflow));
    if (!repository.branches.has(branch)) throw new Refusal(422, `No ref found for: ${ref}`);
    const trigger = parse(repository.read(workflow, branch) ?? '')?.on?.workflow_dispatch;
    if (trigger === undefined) {
      throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger");
    }
    const inputs = withDefaults(trigger?.inputs ?? {}, given);
    return repository.emit('workflow_dispatch', by, {
      ref: `refs/heads/${branch}`,
      workflow,
      inputs,
    });
  }
}

/** In the event every input is text, a boolean too. */
function withDefaults(
  declared: DeclaredInputs,
  given: Record<string, unknown>,
): Record<string, string> {
  const unexpected = Object.keys(given).filter((name) => !(name in declared));
  if (unexpected.length > 0) {
    throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);
  }
  const entries = Object.entries(declared).flatMap(([name, { required, default: fallback }]) => {
    const value = given[name] ?? fallback;
    if (required && (value ?? '') === '') {
      throw new Refusal(422, `Required input '${name}' not provided`);
    }
    return value === undefined ? [] : [[name, String(value)]];
  });
  return Object.fromEntries(entries);
}
