import type { getOctokit } from '@actions/github';
import { messageOf } from '../../base/errors.ts';

/** What the core needs of a client. Both `connectGitHub` and Probot give one. */
export type GitHub = Pick<ReturnType<typeof getOctokit>, 'rest' | 'paginate' | 'graphql'>;

/** A repository's name, in the shape that Octokit's methods take. */
export type RepositoryName = { readonly owner: string; readonly repo: string };

/** One repository on GitHub, with the client that reaches it. */
export interface Remote {
  readonly github: GitHub;
  readonly repository: RepositoryName;
}

/** The HTTP status of a failed request. One that got no answer has 500. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error && 'status' in error && typeof error.status === 'number'
    ? error.status
    : undefined;
}

/** The result of a request, or undefined if GitHub has no such thing. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

/** The account of a workflow's own token. */
export const WORKFLOW_LOGIN = 'github-actions[bot]';

const logins = new WeakMap<GitHub, string>();

/** Whose token this is. Only GraphQL tells that for a workflow's or an App's. */
export async function ownLogin(github: GitHub): Promise<string> {
  const login =
    logins.get(github) ??
    (await github.graphql<{ viewer: { login: string } }>('{ viewer { login } }')).viewer.login;
  logins.set(github, login);
  return login;
}

/** Whether GitHub refused a request because the token lacks a permission. */
export function lacksPermission(error: unknown): boolean {
  return statusOf(error) === 403 && /not accessible/i.test(messageOf(error));
}
