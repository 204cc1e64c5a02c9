import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import type { Environment } from '../../base/environment.ts';
import { CadastreError } from '../../base/errors.ts';
import { cadastreHome, fetchedKubeconfig } from '../../base/home.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { existingFiles } from './api/kubeconfig-files.ts';

export interface KubeconfigSources {
  /** The value of `--kubeconfig`. */
  readonly option?: string;
  /** The folder that the option and `$KUBECONFIG` are relative to. */
  readonly cwd: string;
  /**
   * The repository's root, which the topology's `kubeconfig` is relative to. It defaults to `cwd`.
   */
  readonly root?: string;
  readonly env: Environment;
}

export interface KubeconfigChoice {
  readonly source: 'option' | 'topology' | 'fetched' | 'environment';
  /** Absolute, and fit to be `$KUBECONFIG`: from the environment it may be a list. */
  readonly path: string;
  /**
   * If the named kubeconfig is missing, there is no fallback, because the next source may be for
   * another cluster.
   */
  readonly exists: boolean;
}

type KubeconfigOwner = Pick<Topology, 'name' | 'kubeconfig'> &
  Partial<Pick<Topology, 'kubernetes'>>;

/**
 * `--kubeconfig`, else the topology's, else the one that `up` fetched, else `$KUBECONFIG`. Never
 * `~/.kube/config`.
 */
export function chooseKubeconfig(
  topology: KubeconfigOwner | undefined,
  sources: KubeconfigSources,
): KubeconfigChoice | undefined {
  const { option, cwd, root = cwd, env } = sources;
  const absolute = (base: string, path: string): string =>
    path.startsWith('~/') ? join(env.HOME ?? homedir(), path.slice(2)) : resolve(base, path);

  if (option === '') {
    throw new CadastreError('--kubeconfig is empty.', 'Give it a path, or leave it out.');
  }
  if (option) return choice('option', absolute(cwd, option));
  if (topology?.kubeconfig) return choice('topology', absolute(root, topology.kubeconfig));
  const fetched =
    topology && choice('fetched', fetchedKubeconfig(cadastreHome(env), topology.name));
  if (fetched?.exists) return fetched;
  const listed = (env.KUBECONFIG ?? '').split(delimiter).filter((path) => path !== '');
  if (listed.length === 0) return undefined;
  return choice('environment', listed.map((path) => absolute(cwd, path)).join(delimiter));
}

/** The path of the chosen kubeconfig, for a command that cannot do without. */
export function requireKubeconfig(
  topology: KubeconfigOwner | undefined,
  sources: KubeconfigSources,
): string {
  const chosen = chooseKubeconfig(topology, sources);
  if (chosen?.exists) return chosen.path;
  const remedy = remedyFor(topology);
  if (chosen) throw new CadastreError(`There is no kubeconfig at ${chosen.path}.`, remedy);
  throw new CadastreError(
    'No kubeconfig is named, and ~/.kube/config is never read unasked.',
    remedy,
  );
}

function remedyFor(topology: KubeconfigOwner | undefined): string {
  if (!topology) return 'Pass --kubeconfig, or set KUBECONFIG.';
  // Only the bootstrap step fetches one.
  if (topology.kubernetes?.installer === 'external') {
    return 'Pass --kubeconfig, or set `kubeconfig` in the topology.';
  }
  return `Pass --kubeconfig, set \`kubeconfig\` in the topology, or run \`cadastre kubeconfig ${topology.name}\`, which fetches one.`;
}

function choice(source: KubeconfigChoice['source'], path: string): KubeconfigChoice {
  return { source, path, exists: existingFiles(path).length > 0 };
}
