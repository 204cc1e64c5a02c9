import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CadastreError, codeOf } from '../../core/base/errors.ts';
import { listOf } from '../../core/base/text.ts';
import { identitiesIn } from '../../core/converge/backup/age.ts';
import { openArchive } from '../../core/converge/backup/archive.ts';
import type { Manifest } from '../../core/converge/backup/contents.ts';
import { requireFit } from '../../core/converge/restore/fit.ts';
import { restore as restoreCluster } from '../../core/converge/restore/restore.ts';
import { namesOf, nodesWithRole, retiringNodes } from '../../core/model/topology/nodes.ts';
import type { Topology } from '../../core/model/topology/topology.ts';
import { obtainConsent, type Proposal } from '../consent.ts';
import { type PerformOptions, report } from '../perform.ts';
import { withProgress } from '../progress.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget, targetArguments } from '../target.ts';

interface RestoreFlags extends PerformOptions {
  readonly identity: string;
}

export async function restore(
  shell: Shell,
  name: string,
  file: string,
  options: RestoreFlags,
): Promise<ExitCode> {
  const target = await openTarget(shell, name, options, 'changes');
  const identities = readIdentities(shell, options.identity);
  const archive = await openArchive(readInput(shell, file), identities, file);
  requireFit(target, archive.manifest);
  await obtainConsent(shell, target, proposalOf(target.topology, archive.manifest), options);

  const result = await withProgress(shell, (run) =>
    restoreCluster(target, archive, { ...run, env: shell.env, kubeconfig: options.kubeconfig }),
  );
  const next = `No volume data was restored. Run "up ${targetArguments(target)}" next, for the other steps and for what has changed since the backup.`;
  return report(shell, result, options, async ({ status }) => ({
    lines: status === 'passed' ? [next] : [],
    json: { archive: archive.manifest },
  }));
}

function readIdentities(shell: Shell, file: string): string[] {
  // An error would print it.
  if (file.includes('AGE-SECRET-KEY-')) {
    throw new CadastreError('--identity was given a key.', 'Give it the file that holds the key.');
  }
  return identitiesIn(readInput(shell, file).toString(), file);
}

/** It may be a pipe, so that a key need not be on disk. */
function readInput({ cwd }: Shell, file: string): Buffer {
  try {
    return readFileSync(resolve(cwd, file));
  } catch (cause) {
    const problem = `${file} cannot be read (${codeOf(cause)}).`;
    throw new CadastreError(problem, 'Check the path and the permissions.', { cause });
  }
}

function proposalOf(topology: Topology, { created, cluster }: Manifest): Proposal {
  const retiring = namesOf(retiringNodes(topology));
  return {
    details: [
      ['Archive', `taken at ${created}, of Kubernetes ${cluster.version}, with no volume data`],
      ['To replace', `etcd's data on ${listOf(namesOf(nodesWithRole(topology, 'control')))}`],
      ['To undo', "every change to the cluster's objects since then"],
      ...(retiring.length > 0 ? [['To retire', listOf(retiring)] as const] : []),
    ],
    question: { text: `Restore ${topology.name}?`, deed: 'restore it', needsName: 'always' },
  };
}
