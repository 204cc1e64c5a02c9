// What `preview` says that a step runs.
import { listOf } from '../base/text.ts';
import type { Step } from '../model/steps/step.ts';
import { playbooksFor } from '../model/steps/work.ts';

export interface StepRuns {
  readonly source: 'cadastre' | 'site';
  readonly kind: 'playbook' | 'script' | 'tofu' | 'chart' | 'layer' | 'lima';
  /** The repository's files or folder, in order. */
  readonly paths?: readonly string[];
  /** The name of a chart that is not in the repository. */
  readonly chart?: string;
  readonly tags?: readonly string[];
  readonly limit?: readonly string[];
  /** Only the names, since a value may be a secret. */
  readonly env?: readonly string[];
}

const NOUNS: Readonly<Record<StepRuns['kind'], string>> = {
  playbook: 'playbook',
  script: 'script',
  tofu: 'OpenTofu in',
  chart: 'chart',
  layer: 'layer',
  lima: 'Lima VMs',
};

export function runsOf(step: Step): StepRuns {
  const { kind, playbook, run, tofu, chart, tags, limit } = step;
  const own = { source: 'site', tags, limit, env: step.env && Object.keys(step.env) } as const;
  if (playbook) return { ...own, kind: 'playbook', paths: playbooksFor(step, 'make') };
  if (run) return { ...own, kind: 'script', paths: [run] };
  if (tofu) return { ...own, kind: 'tofu', paths: [tofu] };
  if (kind === 'vms') return { source: 'cadastre', kind: 'lima' };
  if (kind !== 'layer') return { source: 'cadastre', kind: 'playbook' };
  if (!chart) return { source: 'cadastre', kind: 'layer' };
  return { ...own, kind: 'chart', paths: chart.path ? [chart.path] : undefined, chart: chart.name };
}

/** Such as `the site's playbook tune.yaml; tags sysctl; limit workers`. */
export function describeRuns({
  source,
  kind,
  paths = [],
  chart,
  tags,
  limit,
  env,
}: StepRuns): string {
  const owner = source === 'site' ? "the site's" : "Cadastre's";
  const noun = `${NOUNS[kind]}${paths.length > 1 ? 's' : ''}`;
  const what = [owner, noun, chart ?? listOf(paths, 'and', paths.length)].join(' ').trim();
  const options = Object.entries({ tags, limit, env }).flatMap(([name, words]) =>
    words?.length ? [`${name} ${words.join()}`] : [],
  );
  return [what, ...options].join('; ');
}
