import { resolve } from 'node:path';
import { CadastreError } from '../../core/base/errors.ts';
import { asItIs } from '../../core/base/files/unchanged.ts';
import { writeFileAtomically } from '../../core/base/files/write.ts';
import { listOf, printable } from '../../core/base/text.ts';
import { type DownRequest, planRun } from '../../core/converge/plan.ts';
import type { Target } from '../../core/converge/target.ts';
import {
  chooseScenarios,
  scenarioCatalogue,
  whyNot,
} from '../../core/proof/scenarios/catalogue.ts';
import { isJunitReport, junitReport } from '../../core/proof/scenarios/junit.ts';
import { layerRoundTrip } from '../../core/proof/scenarios/layer-round-trip.ts';
import { allPassed, playScenarios, type ScenarioResult } from '../../core/proof/scenarios/play.ts';
import type { Scenario } from '../../core/proof/scenarios/scenario.ts';
import { SMOKE } from '../../core/proof/scenarios/smoke.ts';
import { connect } from '../../core/systems/kubernetes/cluster.ts';
import { guardChange } from '../../core/systems/kubernetes/identity.ts';
import { requireKubeconfig } from '../../core/systems/kubernetes/kubeconfig.ts';
import { downProposal, obtainConsent } from '../consent.ts';
import { paletteOf } from '../format.ts';
import { interruptible } from '../interrupt.ts';
import { confirmChange } from '../prompt.ts';
import { catalogueLines, resultLines, resultTally } from '../scenario-report.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget } from '../target.ts';

interface ScenariosFlags {
  readonly play?: readonly string[];
  readonly bench?: boolean;
  readonly strict?: boolean;
  readonly kubeconfig?: string;
  readonly image?: string;
  /** In seconds. */
  readonly timeout?: number;
  readonly junit?: string;
  readonly yes?: boolean;
  readonly json?: boolean;
}

interface SmokeFlags extends ScenariosFlags {
  readonly layer?: string;
}

export async function scenarios(
  shell: Shell,
  name: string | undefined,
  options: ScenariosFlags,
): Promise<ExitCode> {
  const target = await openTarget(shell, name, options, options.play ? 'changes' : 'reads');
  const { topology } = target;
  const catalogue = scenarioCatalogue(target.config);
  if (options.play) {
    return play(shell, target, chooseScenarios(catalogue, topology, options.play), options);
  }
  if (options.junit || options.strict) {
    throw new CadastreError(
      'Without --play, scenarios are only listed.',
      'Add --play with ids, types or "all".',
    );
  }
  const listed = catalogue.map((scenario) => {
    const { id, type, description, script } = scenario;
    const reason = whyNot(scenario, topology);
    return { id, type, description, script, applies: reason === undefined, reason };
  });
  if (options.json) shell.printJson({ topology: topology.name, scenarios: listed });
  else shell.print(catalogueLines(listed, paletteOf(shell)).join('\n'));
  return 0;
}

export async function smoke(
  shell: Shell,
  name: string | undefined,
  options: SmokeFlags,
): Promise<ExitCode> {
  const target = await openTarget(shell, name, options, 'changes');
  if (options.layer === undefined) return play(shell, target, [SMOKE], options);
  const roundTrip = layerRoundTrip(target, options.layer);
  const down: DownRequest = { command: 'down', from: options.layer };
  await obtainConsent(shell, target, downProposal(target, down, planRun(target, down)), options);
  // The claim comes last, so that it tries a storage layer as it came back.
  return play(shell, target, [roundTrip, SMOKE], options);
}

async function play(
  shell: Shell,
  { root, topology }: Target,
  chosen: readonly Scenario[],
  { kubeconfig, image, timeout, junit, strict, yes, json }: ScenariosFlags,
): Promise<ExitCode> {
  const { cwd, env } = shell;
  if (junit) requireOwnReport(cwd, junit);
  const cluster = await connect(
    requireKubeconfig(topology, { option: kubeconfig, cwd, root, env }),
    { env },
  );
  const due = chosen.filter((scenario) => !whyNot(scenario, topology)).map(({ id }) => id);
  if (topology.target_kind === 'prod' && due.length > 0 && !yes) {
    // Check the cluster first, so that nobody confirms a run that is then refused.
    await guardChange(cluster, topology);
    const question = `Play ${listOf(due)} on ${topology.name}, a prod target at ${cluster.server}?`;
    if (!(await confirmChange(shell, question, false))) return 1;
  }

  const onStart = ({ id }: Scenario): void => shell.note(`Playing ${id}`);
  const onResult = (result: ScenarioResult): void => {
    if (!json) shell.print(resultLines(result, paletteOf(shell)).join('\n'));
  };
  const { results, interrupted } = await interruptible(shell, async (signal) => {
    const venue = {
      cluster,
      topology,
      root,
      env,
      image,
      signal,
      timeoutMs: timeout && timeout * 1000,
    };
    return {
      results: await playScenarios(chosen, venue, { onStart, onResult }),
      interrupted: signal.aborted,
    };
  });
  const skipsMatter = strict || interrupted;
  const passed =
    allPassed(results) && !(skipsMatter && results.some(({ status }) => status === 'skipped'));
  if (json) {
    shell.printJson({
      topology: topology.name,
      verdict: passed ? 'pass' : 'fail',
      scenarios: results,
    });
  } else shell.print(printable(`${topology.name}: ${resultTally(results)}`));
  if (junit) {
    requireOwnReport(cwd, junit);
    writeFileAtomically(resolve(cwd, junit), junitReport(topology.name, results));
  }
  return passed ? 0 : 1;
}

function requireOwnReport(cwd: string, file: string): void {
  const { content } = asItIs(cwd, file);
  if (!content?.length || isJunitReport(content)) return;
  throw new CadastreError(
    `${file} is not a report of Cadastre's, and is left as it is.`,
    'Give --junit another file.',
  );
}
