// Kubernetes' rules for which labels a selector takes, and which taints a pod bears.
import type {
  V1LabelSelector,
  V1LabelSelectorRequirement,
  V1NodeSelectorTerm,
  V1Toleration,
} from '@kubernetes/client-node';
import type { Taint } from '../../../model/topology/taints.ts';
import type { Wire } from '../../../systems/kubernetes/kinds.ts';

export type Labels = Readonly<Record<string, string>>;
export type Selector = Wire<V1LabelSelector>;
export type Toleration = Wire<V1Toleration>;
/** A node must match one of them. */
export type NodeTerms = readonly Wire<V1NodeSelectorTerm>[];

/** An empty selector takes everything, and a missing one nothing. */
export function selects(selector: Selector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return hasLabels(labels, matchLabels) && matchExpressions.every((each) => meets(labels, each));
}

export function hasLabels(labels: Labels, wanted: Labels): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false;
  return true;
}

/** An empty term matches no node. */
export function matchesTerms(
  { name, labels }: { readonly name: string; readonly labels: Labels },
  terms: NodeTerms,
): boolean {
  return terms.some(
    ({ matchExpressions = [], matchFields = [] }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchExpressions.every((each) => meets(labels, each)) &&
      matchFields.every((each) => meets({ 'metadata.name': name }, each)),
  );
}

function meets(
  labels: Labels,
  { key, operator, values = [] }: Wire<V1LabelSelectorRequirement>,
): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In') return values.includes(value);
  if (operator === 'NotIn') return !values.includes(value);
  if (operator === 'Gt') return integer(value) > integer(values[0]);
  if (operator === 'Lt') return integer(value) < integer(values[0]);
  return operator === 'Exists';
}

function integer(text = ''): number {
  return /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
}

export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some((toleration) => covers(toleration, taint));
}

/** Whether a running pod is never evicted for a NoExecute taint. */
export function toleratesForGood(tolerations: readonly Toleration[], taint: Taint): boolean {
  const first = tolerations.find((toleration) => covers(toleration, taint));
  return first !== undefined && first.tolerationSeconds === undefined;
}

function covers({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return (
    operator === 'Exists' || ((operator ?? 'Equal') === 'Equal' && value === (taint.value ?? ''))
  );
}
