import { createHash } from 'node:crypto';
import { isMapping } from '../yaml/value.ts';
import type { Topology } from './topology.ts';

/**
 * Identifies what a topology asks for. Proofs and run records store it, so it must never change for the same file:
 * a key added to `Topology` has to stay undefined when it is left out.
 */
export function fingerprint(topology: Topology): string {
  const { name: _name, kubeconfig: _kubeconfig, waive: _waive, ...wanted } = topology;
  const catalog = { ...topology.catalog, status: undefined };
  return `v1:${digest({ ...wanted, catalog, layers: topology.layers.toSorted() })}`;
}

/** The SHA-256 of a value as canonical JSON. */
export function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex');
}

/** JSON with sorted keys and no spaces. Keys whose value is undefined are left out. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isMapping(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)
    .join(',')}}`;
}
