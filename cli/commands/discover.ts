import { delimiter, resolve } from 'node:path';
import { asItIs } from '../../core/base/files/unchanged.ts';
import { writeFileAtomically } from '../../core/base/files/write.ts';
import { count, printable } from '../../core/base/text.ts';
import { sharedPathsOf } from '../../core/model/repository/repository.ts';
import type { Checkout } from '../../core/model/repository/select.ts';
import { namesOf } from '../../core/model/topology/nodes.ts';
import { type Discovery, discoverTopology } from '../../core/setup/discover/discover.ts';
import { surveyCluster } from '../../core/setup/discover/survey.ts';
import { connect } from '../../core/systems/kubernetes/cluster.ts';
import { requireKubeconfig } from '../../core/systems/kubernetes/kubeconfig.ts';
import { openConfigured } from '../checkout.ts';
import { findingLines, paletteOf } from '../format.ts';
import { mayReplace, outputFile, requireUnchanged } from '../output-file.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface DiscoverFlags {
  readonly output?: string;
  readonly kubeconfig?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

const OTHERWISE =
  'Name another file, pass --yes to replace it, or run "cadastre refresh" to bring it up to date.';

export async function discover(
  shell: Shell,
  { output, kubeconfig, yes, json }: DiscoverFlags,
): Promise<ExitCode> {
  const checkout = await openConfigured(shell);
  const source = requireKubeconfig(undefined, {
    option: kubeconfig,
    cwd: shell.cwd,
    env: shell.env,
  });
  const file = outputFile(shell, output, [...source.split(delimiter), ...sharedPathsOf(checkout)]);
  const seen = file === undefined ? undefined : asItIs(shell.cwd, file);
  const cluster = await connect(source, { env: shell.env });
  const found = discoverTopology(
    await surveyCluster(cluster, checkout.config.catalog, checkout.config.installers),
    file ?? 'discovered.yaml',
    checkout.config,
  );
  const text = Buffer.from(found.bytes).toString();

  if (file && seen) {
    if (!(await mayReplace(shell, file, yes, OTHERWISE))) return 1;
    requireUnchanged(shell, seen);
    writeFileAtomically(resolve(shell.cwd, file), found.bytes);
  }
  const { name, findings, topology } = found;
  const notes = [...found.notes, ...(file ? nameClash(checkout, found) : [])];
  if (json) {
    const contents = {
      nodes: namesOf(topology.nodes),
      layers: topology.layers,
      findings,
      notes,
      text,
    };
    shell.printJson({ name, file: file ?? null, ...contents });
    return 0;
  }
  const summary = `${count(topology.nodes.length, 'node')}, ${count(topology.layers.length, 'layer')}`;
  shell.print(
    file ? printable(`Wrote ${output} from ${cluster.server}: ${summary}.`) : text.trimEnd(),
  );
  for (const line of [...notes.map(printable), ...findingLines(findings, paletteOf(shell))]) {
    shell.note(line);
  }
  return 0;
}

function nameClash({ topologies }: Checkout, { name, file }: Discovery): string[] {
  const owner = topologies.get(name);
  return owner && owner.file !== file && !owner.example
    ? [`${owner.file} has the name ${name} too. Keep one.`]
    : [];
}
