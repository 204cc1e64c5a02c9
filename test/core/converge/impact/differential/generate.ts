// Small random clusters, each with one change to its nodes. A seed always gives the same one.
import { seededRandom } from '../../../../../core/base/random.ts';
import { type Fields, HOSTNAME, onHost } from '../site.ts';

export const ZONE = 'topology.kubernetes.io/zone';
const CHANGES = ['retire', 'maintenance', 'upgrade', 'retire', 'upgrade', 'taint', 'maintenance'];

export interface NodePlan {
  readonly name: string;
  readonly labels: Record<string, string>;
  readonly isTainted: boolean;
  readonly allocatable: { cpu: string; memory: string; pods: string };
}

export interface Workload {
  readonly name: string;
  kind: 'Deployment' | 'StatefulSet' | 'DaemonSet' | 'Pod';
  replicas: number;
  requests: Record<string, string>;
  /** Fields of its pods' spec, and of their container. */
  readonly spec: Fields;
  readonly container: Fields;
  /** The node affinity of the volume that it mounts. */
  volume?: Fields;
  readonly budgets: Fields[];
  /** None of its pods ever becomes Ready, or only the first one that it has now is not. */
  unready?: 'all' | 'first';
}

export interface Scenario {
  readonly seed: number;
  readonly controlNode: string;
  readonly nodes: NodePlan[];
  readonly workloads: Workload[];
  readonly change: string;
  /** The nodes that change, in order. */
  readonly targets: string[];
}

class Dice {
  readonly #next: () => number;

  constructor(seed: number) {
    this.#next = seededRandom(seed);
  }

  chance(probability: number) {
    return this.#next() < probability;
  }

  pick<T>(...choices: T[]) {
    return choices[Math.floor(this.#next() * choices.length)];
  }
}

type Feature = (workload: Workload, dice: Dice, scenario: Scenario) => void;

const required = (terms: unknown) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
const appIs = (app: string) => ({ matchLabels: { app } });

function addAffinity({ spec }: Workload, affinity: Fields) {
  spec.affinity = { ...(spec.affinity as Fields), ...affinity };
}

/** What can make a workload hard to move. Each cluster is sure to have one, by turns. */
const FEATURES: Record<string, Feature> = {
  cpu(workload, dice) {
    workload.requests.cpu = dice.pick('1200m', '1.5', '2500m');
  },
  memory(workload, dice) {
    workload.requests.memory = dice.pick('2500Mi', '3Gi', '5G');
  },
  initContainer({ spec }, dice) {
    const resources = { requests: { cpu: dice.pick('1', '2') } };
    const restartPolicy = dice.pick('Always', undefined);
    spec.initContainers = [{ name: 'init', image: 'localhost/none:1', resources, restartPolicy }];
  },
  podCount(workload, dice, { nodes }) {
    workload.replicas += 2;
    for (const { allocatable } of nodes) allocatable.pods = dice.pick('3', '4', '5');
  },
  nodeSelector({ spec }) {
    spec.nodeSelector = { disk: 'ssd' };
  },
  nodeAffinity(workload, dice) {
    const expression = dice.pick(
      { key: ZONE, operator: 'In', values: ['a'] },
      { key: ZONE, operator: 'NotIn', values: ['a', 'c'] },
      { key: 'disk', operator: 'DoesNotExist' },
      { key: 'rack', operator: 'Gt', values: ['2'] },
    );
    const nodeSelectorTerms = [{ matchExpressions: [expression] }];
    addAffinity(workload, { nodeAffinity: required({ nodeSelectorTerms }) });
  },
  taint({ spec }, dice, { nodes, targets }) {
    spec.tolerations = [
      dice.pick(
        { key: 'dedicated', operator: 'Exists' },
        { operator: 'Exists', effect: 'NoExecute' },
      ),
    ];
    for (const [index, node] of nodes.entries()) {
      if (!targets.includes(node.name)) nodes[index] = { ...node, isTainted: dice.chance(0.6) };
    }
  },
  volume(workload, dice, { nodes, targets }) {
    const node = dice.pick(targets[0], dice.pick(...nodes).name);
    workload.volume = dice.pick(onHost(node), onHost('a', ZONE));
    workload.kind = 'StatefulSet';
    workload.replicas = 1;
  },
  hostPort(workload, dice) {
    workload.container.ports = [{ containerPort: 80, hostPort: 8080 }];
    workload.replicas = dice.pick(2, 3, 4);
  },
  antiAffinity(workload, dice) {
    const term = { topologyKey: dice.pick(HOSTNAME, ZONE), labelSelector: appIs(workload.name) };
    addAffinity(workload, { podAntiAffinity: required([term]) });
    workload.replicas = dice.pick(2, 3);
  },
  antiAffinityToAnother(workload, dice, { workloads }) {
    const other = dice.pick(...workloads.filter((each) => each !== workload));
    const term = { topologyKey: dice.pick(HOSTNAME, ZONE), labelSelector: appIs(other.name) };
    addAffinity(workload, { podAntiAffinity: required([term]) });
  },
  podAffinity(workload, dice, { workloads, targets }) {
    const partner = dice.pick(...workloads);
    const term = { topologyKey: dice.pick(HOSTNAME, ZONE), labelSelector: appIs(partner.name) };
    addAffinity(workload, { podAffinity: required([term]) });
    // A partner that is free to move seldom leaves its followers without a node.
    if (partner !== workload && dice.chance(0.7))
      partner.spec.nodeSelector = { [HOSTNAME]: targets[0] };
  },
  spread(workload, dice) {
    workload.replicas = dice.pick(2, 3, 4);
    workload.spec.topologySpreadConstraints = [
      {
        topologyKey: dice.pick(HOSTNAME, ZONE),
        labelSelector: appIs(workload.name),
        whenUnsatisfiable: 'DoNotSchedule',
        maxSkew: dice.pick(1, 1, 2),
        minDomains: dice.pick(undefined, undefined, 3),
        nodeTaintsPolicy: dice.pick(undefined, 'Honor'),
      },
    ];
  },
  tightBudget(workload, dice) {
    const { replicas } = workload;
    workload.budgets.push(
      dice.pick<Fields>({ minAvailable: replicas }, { maxUnavailable: 0 }, { minAvailable: '70%' }),
    );
  },
  twoBudgets({ budgets }) {
    budgets.push({ maxUnavailable: 1 }, { maxUnavailable: '50%' });
  },
  unready(workload, dice) {
    workload.unready = dice.pick('all', 'first');
    workload.replicas = dice.pick(2, 3);
    const unhealthyPodEvictionPolicy = dice.pick(undefined, 'AlwaysAllow');
    if (dice.chance(0.7)) workload.budgets.push({ minAvailable: 1, unhealthyPodEvictionPolicy });
  },
  unmanaged(workload) {
    workload.kind = 'Pod';
    workload.replicas = 1;
  },
};

export function generate(seed: number): Scenario {
  const dice = new Dice(seed);
  const nodes = Array.from({ length: dice.pick(3, 4, 4, 5) }, (_, index) =>
    nodePlan(`w${index}-${seed}`, index, dice),
  );
  const change = CHANGES[seed % CHANGES.length];
  const most = change === 'upgrade' ? dice.pick(2, 3, 5) : dice.pick(1, 1, 2);
  const first = dice.pick(0, 1);
  const targets = nodes.slice(first, first + most).map(({ name }) => name);
  const workloads = Array.from({ length: dice.pick(3, 4, 5) }, (_, index) =>
    plainWorkload(`app${index}`, dice),
  );
  const scenario = { seed, controlNode: `cp-${seed}`, nodes, workloads, change, targets };

  const features = Object.values(FEATURES);
  features[seed % features.length](workloads[0], dice, scenario);
  for (const workload of workloads) {
    if (dice.chance(0.2)) dice.pick(...features)(workload, dice, scenario);
    if (workload.kind === 'Pod') {
      workload.budgets.length = 0;
      workload.replicas = 1;
    } else if (workload.budgets.length === 0 && dice.chance(0.3)) {
      const loose = { minAvailable: workload.replicas - 1 };
      workload.budgets.push(dice.pick<Fields>({ maxUnavailable: 1 }, loose));
    }
  }
  if (dice.chance(0.3)) workloads.unshift(daemonSet(dice));
  return scenario;
}

function nodePlan(name: string, index: number, dice: Dice): NodePlan {
  const zone = index < 2 ? 'ab'[index] : dice.pick('a', 'b', 'c');
  const disk = dice.chance(0.45) ? { disk: 'ssd' } : undefined;
  return {
    name,
    labels: { [ZONE]: zone, rack: dice.pick('1', '2', '3', '10'), ...disk },
    isTainted: dice.chance(0.05),
    allocatable: { cpu: dice.pick('3', '4', '6'), memory: dice.pick('6Gi', '8Gi'), pods: '110' },
  };
}

function plainWorkload(name: string, dice: Dice): Workload {
  return {
    name,
    kind: dice.pick('Deployment', 'Deployment', 'StatefulSet'),
    replicas: dice.pick(1, 2, 2, 3),
    requests: { cpu: dice.pick('100m', '250m', '500m'), memory: dice.pick('128Mi', '512Mi') },
    spec: {},
    container: {},
    budgets: [],
  };
}

function daemonSet(dice: Dice): Workload {
  const spec = { tolerations: [{ operator: 'Exists' }] };
  return { ...plainWorkload('agent', dice), kind: 'DaemonSet', spec };
}
