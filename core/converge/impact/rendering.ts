// Renders a release as the review does: in Helm's sandbox, with no cluster and no Ansible.
import { Tagged, type Variables } from '../../base/yaml/value.ts';
import type { AppliedRelease } from '../../model/steps/applied-releases.ts';
import { isVariables } from '../../model/steps/combine.ts';
import type { Topology } from '../../model/topology/topology.ts';
import { DEFAULT_KUBERNETES } from '../../model/versions/support.ts';
import { ChartFinder } from '../../review/charts/chart-finder.ts';
import { ASKS_CLUSTER } from '../../review/charts/data-loss.ts';
import { type ChartObject, identify } from '../../review/charts/objects.ts';
import { NO_HELM, Renderer } from '../../review/charts/renderer.ts';
import { templatesOf } from '../../systems/helm/chart-copy.ts';
import { isFailure } from '../../systems/helm/sandbox.ts';
import type { ChartSources } from './charts.ts';

export interface WantedObjects {
  /** One for each way in which the release may come out. None where it was not rendered. */
  readonly renderings: readonly (readonly ChartObject[])[];
  /** Why `up` may render it otherwise. */
  readonly whyUnknown?: string;
}

export async function renderWanted(
  topology: Topology,
  release: AppliedRelease,
  sources: ChartSources | undefined,
): Promise<WantedObjects> {
  if (!sources) return { renderings: [], whyUnknown: 'its chart was not at hand' };
  const { repository, base = repository, rendering: options } = sources;
  const renderer = new Renderer(options.env);
  // Finding a chart in a pull request lists the whole repository, which is wasted without Helm.
  if (!(await renderer.helm())) return unrendered(NO_HELM.reason);
  const chart = await new ChartFinder(base, renderer, options).find(repository, topology, release);
  if (isFailure(chart)) return unrendered(chart.reason);
  const { name, namespace, values } = release;
  const kubeVersion = topology.kubernetes.version ?? DEFAULT_KUBERNETES;
  const request = { chart, name, namespace, kubeVersion };
  const both = await renderer.renderBoth(
    { ...request, values },
    { ...request, values: withExpressionsFalse(values) },
  );
  const renderings: ChartObject[][] = [];
  for (const rendering of both) {
    // Helm's own words may quote the values, and with them a secret.
    if (isFailure(rendering)) {
      return unrendered(rendering.failure === 'refused' ? 'Helm refused it' : rendering.reason);
    }
    renderings.push([...identify(rendering, namespace).values()]);
  }
  if (release.overrides instanceof Tagged) return unrendered('its values are an expression');
  if (Object.keys(release.unevaluated).length > 0) {
    return { renderings, whyUnknown: 'only Ansible can evaluate some of its values' };
  }
  const asksCluster = templatesOf(chart).some(
    ([, text]) => ASKS_CLUSTER.test(text) && /PersistentVolumeClaim/.test(text),
  );
  return { renderings, whyUnknown: asksCluster ? 'its template asks the cluster' : undefined };
}

function unrendered(reason: string): WantedObjects {
  return { renderings: [], whyUnknown: `it could not be rendered: ${reason.replace(/\.$/, '')}` };
}

function withExpressionsFalse(values: Variables): Variables {
  const entries = Object.entries(values).map(([key, value]) => {
    if (isVariables(value)) return [key, withExpressionsFalse(value)];
    return [key, value instanceof Tagged && value.tag === '!jinja' ? false : value];
  });
  return Object.fromEntries(entries);
}
