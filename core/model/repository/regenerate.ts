import { CadastreError } from '../../base/errors.ts';
import { type Finding, fixFirst } from '../../base/findings/finding.ts';
import type { Git } from '../../base/git/git.ts';
import type { Topology } from '../topology/topology.ts';
import { type Earlier, handWrittenFinding, isHandWritten } from './hand-written.ts';
import {
  type ByteIdentity,
  checkIdentity,
  mismatchFinding,
  type Repairs,
  repairs,
} from './identity.ts';
import { type Outputs, outputsOf } from './outputs.ts';
import type { Repository } from './repository.ts';
import { sourceFiles } from './shared-files.ts';
import type { TopologyFile } from './topology-file.ts';

/**
 * The edits that bring the generated files that a repository keeps into line with a new version of
 * a topology.
 */
export async function regenerate(repository: Repository, topology: Topology): Promise<Repairs> {
  const identity = await checkIdentity(repository, await requireOutputs(repository, topology));
  refuseOn(
    await lossFindings(repository, topology.name, identity, async () => repository),
    topology,
  );
  return repairs(identity);
}

/**
 * The files of someone's own that generating a topology would replace. `readEarlier` gives the
 * repository as it was when they were last generated, and is called only in doubt.
 */
export async function lossFindings(
  repository: Repository,
  name: string,
  { mismatches }: ByteIdentity,
  readEarlier: () => Promise<Repository>,
): Promise<Finding[]> {
  async function earlier(): Promise<Earlier> {
    const before = await readEarlier();
    const topology = before.topologies.get(name)?.topology;
    const outputs = topology && (await outputsOf(before, topology));
    return { repository: before, artifacts: outputs?.artifacts ?? [] };
  }
  const findings = mismatches
    .filter(({ handWritten }) => handWritten)
    .map((mismatch) => mismatchFinding(mismatch, name));
  for (const { path, expected, actual } of mismatches) {
    const artifact = repository.config.artifacts.find(({ output }) => output === path);
    if (!artifact || !expected || !actual) continue;
    const text = Buffer.from(expected).toString();
    if (await isHandWritten(repository, artifact, { text, actual }, earlier)) {
      findings.push(handWrittenFinding(artifact));
    }
  }
  return findings;
}

/** What a topology generates. It is refused if a template fails. */
export async function requireOutputs(repository: Repository, topology: Topology): Promise<Outputs> {
  const outputs = await outputsOf(repository, topology);
  refuseOn(outputs.findings, topology);
  return outputs;
}

function refuseOn(findings: readonly Finding[], { name }: Topology): void {
  if (findings.length === 0) return;
  throw new CadastreError(`The files of ${name} cannot be generated.`, fixFirst(findings));
}

/**
 * Whether a topology's generated files are its own: an example beside the real file is only
 * validated.
 */
export function ownsItsName({ topologies }: Repository, entry: TopologyFile): boolean {
  const owner = topologies.get(entry.name);
  return owner === undefined || owner.file === entry.file;
}

/**
 * The paths that a topology must not write. A git-ignored topology never changes a tracked file.
 */
export async function protectedPaths(
  git: Git,
  entry: TopologyFile,
  paths: readonly string[],
): Promise<Set<string>> {
  if (paths.length === 0 || (await git.ignored(sourceFiles(entry))).size === 0) return new Set();
  const tracked = new Set(await git.fields(['ls-files', '-z']));
  return new Set(paths.filter((path) => tracked.has(path)));
}
