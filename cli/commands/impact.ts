import { printable } from '../../core/base/text.ts';
import { impactOfConverging, impactOfLosing } from '../../core/converge/impact/impact.ts';
import { openCluster } from '../../core/systems/kubernetes/identity.ts';
import { openTopology } from '../checkout.ts';
import { paletteOf, paragraphs } from '../format.ts';
import { actionLines, impactLines } from '../impact.ts';
import type { ExitCode, Shell } from '../shell.ts';

interface ImpactFlags {
  readonly without?: readonly string[];
  readonly kubeconfig?: string;
  readonly json?: boolean;
}

const EXIT_CODES = { clear: 0, disruptive: 0, blocked: 1, unknown: 2 } as const;

export async function impact(
  shell: Shell,
  name: string | undefined,
  { without, kubeconfig, json }: ImpactFlags,
): Promise<ExitCode> {
  const { cwd, env } = shell;
  const { checkout, entry } = await openTopology(shell, name, 'reads');
  const { topology, file } = entry;
  const cluster = await openCluster(topology, {
    option: kubeconfig,
    cwd,
    root: checkout.root,
    env,
  });
  const report = without
    ? await impactOfLosing(cluster, topology, without)
    : await impactOfConverging(cluster, topology, checkout.config.catalog, {
        charts: { repository: checkout, rendering: { env } },
      });
  if (json) {
    shell.printJson({ name: entry.name, file, server: cluster.server, ...report });
  } else {
    const palette = paletteOf(shell);
    const title = palette.bold(printable(`${entry.name} (${file}) at ${cluster.server}`));
    shell.print(paragraphs([[title], actionLines(report, palette), impactLines(report, palette)]));
  }
  return EXIT_CODES[report.verdict];
}
