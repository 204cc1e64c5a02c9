import { listOf } from '../../../base/text.ts';
import { BUILT_IN_LAYERS } from '../../../model/steps/built-in.ts';
import { runsBuiltIn, type StepCatalog } from '../../../model/steps/catalog.ts';
import type { Entrance } from '../../../model/steps/layers/entrance.ts';
import type { Topology } from '../../../model/topology/topology.ts';
import type { Cluster } from '../../../systems/kubernetes/cluster.ts';
import { ClusterError } from '../../../systems/kubernetes/cluster-error.ts';
import { READY } from '../../../systems/kubernetes/readiness/assessment.ts';
import { outerAddresses, schemeOf } from '../../../systems/kubernetes/service-urls.ts';
import type { StepScenario } from '../scenario.ts';
import { proxyPath } from '../servers.ts';

const WEB_SCHEMES = ['http', 'https'];

export const LAYER_PAGES: StepScenario = {
  id: 'layer-pages',
  type: 'resilience',
  description: 'Each page that `access` lists for the built-in layers answers',
  addedLater: true,
  skipReason: (topology, catalog) =>
    pagesOf(topology, catalog).length > 0 ? undefined : 'needs a built-in layer that has a page',
  async play(stage) {
    const pages = pagesOf(stage.topology, stage.catalog);
    await stage.waitFor("the layers' pages to answer", async (cluster) => {
      const problems = await Promise.all(
        pages.map(async (page) => {
          const problem = await problemOf(cluster, stage.topology, page);
          return problem ? [`${page.title}: ${problem}`] : [];
        }),
      );
      const reason = problems.flat().join('; ');
      return reason ? { state: 'recoverable', reason } : READY;
    });
    return `${listOf(pages.map(({ title }) => title))} answered through the API server`;
  },
};

function pagesOf({ layers }: Topology, catalog: StepCatalog): Entrance[] {
  return BUILT_IN_LAYERS.filter(({ name }) => layers.includes(name) && runsBuiltIn(catalog, name))
    .flatMap(({ entrances = [] }) => entrances)
    .filter(({ scheme = 'http' }) => WEB_SCHEMES.includes(scheme));
}

async function problemOf(
  cluster: Cluster,
  { exposition }: Topology,
  { namespace, service: name, port: portName, scheme, page = '/' }: Entrance,
): Promise<string | undefined> {
  const service = await cluster.get({ kind: 'Service', namespace, name });
  const ports = service?.spec?.ports ?? [];
  const port = ports.find((each) => each.name === portName) ?? ports[0];
  if (!service || !port) return `there is no Service ${namespace}/${name}`;
  // Without a range, no address was promised.
  const isUnaddressed = service.spec?.type === 'LoadBalancer' && !outerAddresses(service)[0];
  if (isUnaddressed && exposition.range) return 'its load balancer has given it no address';

  const ask = (by: string): Promise<string | undefined> =>
    refusalOf(cluster, proxyPath({ namespace, name, port: port.port }, by) + page);
  const isSecure = (scheme ?? schemeOf(port)) === 'https';
  const refusal = await ask(isSecure ? 'https' : 'http');
  // A chart's values can turn TLS on or off and leave the port's name, as Argo CD's do.
  return refusal && (await ask(isSecure ? 'http' : 'https')) && refusal;
}

/** A redirect is an answer: most pages lead to their login. */
async function refusalOf(cluster: Cluster, path: string): Promise<string | undefined> {
  try {
    await cluster.text({ path });
    return undefined;
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    const { status = 0 } = error.failure;
    return status >= 300 && status < 400 ? undefined : error.problem;
  }
}
