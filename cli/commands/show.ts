import { sortFindings } from '../../core/base/findings/finding.ts';
import { maskSecrets } from '../../core/base/findings/secrets.ts';
import { ifAny } from '../../core/base/lists.ts';
import { printable } from '../../core/base/text.ts';
import { writeYaml } from '../../core/base/yaml/write.ts';
import { groupVariables } from '../../core/model/generate/inventory.ts';
import { errorsOf } from '../../core/model/repository/repository.ts';
import {
  type Checkout,
  chooseTopology,
  findTopology,
  openCheckout,
  requireValid,
  type ValidTopologyFile,
} from '../../core/model/repository/select.ts';
import { compareSettings, settingsOf } from '../../core/model/repository/settings.ts';
import { sourceFiles } from '../../core/model/repository/shared-files.ts';
import { stepsOf } from '../../core/model/steps/graph.ts';
import { fingerprint } from '../../core/model/topology/fingerprint.ts';
import {
  dedicatedWorkers,
  namesOf,
  nodesWithRole,
  retiringNodes,
} from '../../core/model/topology/nodes.ts';
import type { Topology } from '../../core/model/topology/topology.ts';
import { findingLines, paletteOf } from '../format.ts';
import { differenceLines, originLines } from '../settings-report.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface ShowFlags {
  readonly origin?: boolean;
  readonly against?: string;
  readonly json?: boolean;
}

export async function show(
  shell: Shell,
  name: string | undefined,
  flags: ShowFlags,
): Promise<ExitCode> {
  const { origin, against, json } = flags;
  const checkout = await openCheckout(shell.cwd);
  const entry = chooseTopology(checkout, name, shell.note);
  const { topology } = entry;
  const other = against === undefined ? undefined : findTopology(checkout, against);
  const errors = sortFindings(
    [entry, other ?? []].flat().flatMap((each) => errorsOf(checkout, each)),
  );
  if (!topology || errors.length > 0) {
    if (json) shell.printJson({ name: entry.name, findings: errors });
    else shell.print(findingLines(errors, paletteOf(shell)).join('\n'));
    return 1;
  }
  const valid = { ...entry, topology };
  if (other) return compare(shell, checkout, [valid, requireValid(checkout, other)], flags);
  const origins = origin ? settingsOf(checkout, valid) : undefined;
  const steps = namesOf(stepsOf(topology, checkout.config.catalog));
  if (json) {
    shell.printJson({
      name: topology.name,
      file: entry.file,
      fingerprint: fingerprint(topology),
      target_kind: topology.target_kind,
      control: namesOf(nodesWithRole(topology, 'control')),
      workers: namesOf(dedicatedWorkers(topology)),
      storage: namesOf(nodesWithRole(topology, 'storage')),
      retiring: namesOf(retiringNodes(topology)),
      layers: topology.layers,
      steps,
      vars: maskSecrets(groupVariables(topology)),
      topology: maskSecrets(topology),
      extends: ifAny(sourceFiles(entry).slice(1)),
      origins,
    });
  } else {
    const header = [
      `# ${entry.file}`,
      `# fingerprint: ${fingerprint(topology)}`,
      `# steps: ${steps.join(', ') || 'none'}`,
    ];
    const body = origins
      ? originLines(origins)
      : [writeYaml(maskSecrets(withoutEmptyKeys(topology))).trimEnd()];
    shell.print(printable([...header, ...body].join('\n')));
  }
  return 0;
}

function compare(
  shell: Shell,
  checkout: Checkout,
  [entry, other]: readonly [ValidTopologyFile, ValidTopologyFile],
  { origin = false, json }: ShowFlags,
): ExitCode {
  const differences = compareSettings(checkout, entry, other);
  if (json) shell.printJson({ name: entry.name, against: other.name, differences });
  else shell.print(differenceLines(entry.name, other.name, differences, origin).join('\n'));
  return 0;
}

function withoutEmptyKeys(topology: Topology): unknown {
  const filled = (entries: object): object =>
    Object.fromEntries(
      Object.entries(entries).filter(
        ([, value]) => typeof value !== 'object' || Object.keys(value).length > 0,
      ),
    );
  const nodes = topology.nodes.map((node) => filled({ ...node, retire: node.retire || undefined }));
  return filled({
    ...topology,
    nodes,
    network: filled(topology.network),
    hardening: filled(topology.hardening),
  });
}
