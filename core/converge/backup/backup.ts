import { accessSync, constants, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { CadastreError, messageOf } from '../../base/errors.ts';
import { writeFileAtomically } from '../../base/files/write.ts';
import type { Step } from '../../model/steps/step.ts';
import { cadastreVersion } from '../../package-files.ts';
import { originOf } from '../journal.ts';
import { type Operation, operate, playBuiltIn } from '../operation.ts';
import type { RunOptions, RunResult } from '../procedure.ts';
import type { OperationRun } from '../run.ts';
import type { Target } from '../target.ts';
import { encrypterFor } from './age.ts';
import { type Archive, sealArchive } from './archive.ts';
import { ARCHIVE_FORMAT, defectOf, type Manifest, Source } from './contents.ts';
import { receiving } from './handover.ts';
import { requireBuiltInBootstrap } from './installer.ts';
import { unpackFiles } from './tarball.ts';

export interface BackupRequest {
  /** An absolute path. A file that is there is replaced, once the new archive is whole. */
  readonly output: string;
  /** age public keys. Each one's identity can open the archive. */
  readonly recipients: readonly string[];
}

export interface WrittenArchive extends Manifest {
  readonly file: string;
  readonly bytes: number;
}

export interface BackupResult extends RunResult {
  /** Only if the run passed. */
  readonly archive?: WrittenArchive;
}

/** Writes an encrypted archive from which `restore` can rebuild the cluster. It ends as `operate` does. */
export async function backUp(
  target: Target,
  { output, recipients }: BackupRequest,
  options: RunOptions,
): Promise<BackupResult> {
  const encrypter = encrypterFor(recipients);
  requireBuiltInBootstrap(target);
  requireWritable(dirname(output));
  let archive: WrittenArchive | undefined;
  const operation: Operation = {
    command: 'backup',
    steps: ['backup'],
    needsCluster: true,
    prepare: async (run) => async (step) => {
      const fetched = await fetchArchive(run, step);
      const sealed = await sealArchive(fetched, encrypter);
      writeFileAtomically(output, sealed, { mode: 0o600 });
      archive = { file: output, bytes: sealed.length, ...fetched.manifest };
      return undefined;
    },
  };
  const result = await operate(target, operation, options);
  return { ...result, archive };
}

export function describeArchive({ file, bytes, cluster, etcd, node }: WrittenArchive): string {
  const size = `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  return `Wrote ${file} (${size}): Kubernetes ${cluster.version}, with etcd at revision ${etcd.revision} from ${node}.`;
}

async function fetchArchive(run: OperationRun, step: Step): Promise<Archive> {
  const { target, options } = run.session;
  const created = new Date().toISOString();
  const { result, received } = await receiving((socket) =>
    playBuiltIn(run, step, 'backup', { vars: { cadastre_backup: { socket } } }),
  );
  const files = await unpackFiles(received).catch((error: unknown) => {
    throw unusable(messageOf(error));
  });
  const defect = defectOf(files);
  if (defect) throw unusable(defect);
  const source = Source.safeParse(result.published.backup).data;
  if (!source) throw unusable('kubeadm-config does not describe the cluster');
  const manifest: Manifest = {
    format: ARCHIVE_FORMAT,
    topology: target.topology.name,
    target_kind: target.topology.target_kind,
    created,
    cadastre: cadastreVersion(),
    commit: (await originOf(target, options.env)).commit,
    volume_data: false,
    ...source,
  };
  return { manifest, files: new Map([...topologyFile(target), ...files]) };
}

function topologyFile({ repository, topology, benchOf }: Target): [string, Buffer][] {
  const entry = repository.topologies.get(benchOf ?? topology.name);
  return entry ? [['topology.yaml', Buffer.from(entry.bytes)]] : [];
}

function unusable(reason: string): CadastreError {
  return new CadastreError(
    `What the control node sent could not be restored: ${reason}.`,
    'No archive was written. Check that node, and try again.',
  );
}

/** A snapshot can take minutes, so this is known first. */
function requireWritable(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (cause) {
    const problem = `Nothing can be written in ${folder} (${messageOf(cause)}).`;
    throw new CadastreError(problem, 'Give -o another place.', { cause });
  }
}
