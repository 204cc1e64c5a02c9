import type { V1Container, V1PodSpec, V1PodStatus } from '@kubernetes/client-node';
import { quantityOf } from '../../../model/topology/quantities.ts';
import type { Wire } from '../../../systems/kubernetes/kinds.ts';

/** Amounts by the resource's name, as the scheduler rounds them: millicores, or whole units. */
export type Resources = Readonly<Record<string, number>>;

export function resourcesOf(quantities: Readonly<Record<string, string>> = {}): Resources {
  return Object.fromEntries(
    Object.entries(quantities).map(([name, text]) => [
      name,
      amountOf(text, name === 'cpu' ? 3 : 0),
    ]),
  );
}

function amountOf(quantity: string, decimals: number): number {
  // In floating point 1.1 * 1000 is just over 1100, which must not be rounded up.
  return Math.ceil(Number((quantityOf(quantity) * 10 ** decimals).toPrecision(15)));
}

/** What the scheduler reserves for a pod, with its place among the node's `pods`. */
export function requestsOf(spec: Wire<V1PodSpec>, status: Wire<V1PodStatus> = {}): Resources {
  const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  // A container that is being resized holds the larger of its two sizes.
  const asked = ({ name, resources }: Wire<V1Container>): Resources =>
    larger(
      resourcesOf(resources?.requests),
      resourcesOf(statuses.find((each) => each.name === name)?.resources?.requests),
    );
  let sidecars: Resources = {};
  let starting: Resources = {};
  for (const container of spec.initContainers ?? []) {
    const together = sum(sidecars, asked(container));
    if (container.restartPolicy === 'Always') sidecars = together;
    starting = larger(starting, together);
  }
  const running = spec.containers.map(asked).reduce(sum, sidecars);
  const total = { ...larger(starting, running), ...resourcesOf(spec.resources?.requests) };
  return sum(total, { ...resourcesOf(spec.overhead), pods: 1 });
}

export function sum(left: Resources, right: Resources): Resources {
  return combine(left, right, (one, other) => one + other);
}

export function larger(left: Resources, right: Resources): Resources {
  return combine(left, right, Math.max);
}

function combine(
  left: Resources,
  right: Resources,
  operation: (one: number, other: number) => number,
): Resources {
  const result = { ...left };
  for (const [name, amount] of Object.entries(right)) {
    result[name] = operation(result[name] ?? 0, amount);
  }
  return result;
}
