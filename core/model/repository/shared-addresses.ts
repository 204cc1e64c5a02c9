// The one rule that compares topologies: two clusters must not claim one address.

import { isIP } from 'node:net';
import { type Finding, place, sortFindings } from '../../base/findings/finding.ts';
import { quote } from '../../base/text.ts';
import type { Path } from '../../base/yaml/value.ts';
import { keysOf } from '../rules/addresses.ts';
import { type AddressRange, overlaps, parseAddress, parseRange } from '../topology/addresses.ts';
import { balancerOf } from '../topology/balancer.ts';
import { addressesOf, type Destination, isSameRoute } from '../topology/node-addresses.ts';
import type { Node, Topology } from '../topology/topology.ts';
import { sameSources } from './shared-files.ts';
import { forTopology, type TopologyFile } from './topology-file.ts';

const RULE = 'shared-address';

/** An address or a range that a topology takes for itself. */
interface Claim extends Destination {
  readonly entry: TopologyFile;
  /** What it is, such as `the VIP 192.0.2.9`. */
  readonly label: string;
  readonly path: Path;
  readonly isRange?: boolean;
  /** The addresses that it takes whole. Undefined for a host name, or for one port. */
  readonly span?: AddressRange;
}

/**
 * Adds a warning to each topology that shares an address with another. A file that is the same in
 * `previous` is spared where the other file is not and has the warning, so that a review tells it
 * once, on the file that brings it.
 */
export function withSharedAddresses(
  entries: readonly TopologyFile[],
  previous: readonly TopologyFile[] = [],
): readonly TopologyFile[] {
  const real = entries.filter(({ example, draft }) => !example && draft?.target_kind === 'prod');
  if (real.length < 2) return entries;
  const claims = new Map(real.map((entry) => [entry, claimsOf(entry)]));
  const rivalsOf = rivalFinder([...claims.values()].flat());
  const unchanged = new Set(
    real.filter((entry) => previous.some((old) => sameSources(old, entry))),
  );
  const bringsIt = ({ entry }: Claim): boolean => !unchanged.has(entry) && !waives(entry);

  return entries.map((entry) => {
    const found = (waives(entry) ? [] : (claims.get(entry) ?? [])).flatMap((claim) => {
      const rivals = rivalsOf(claim);
      const isSpared = unchanged.has(entry) && rivals.some(bringsIt);
      return rivals[0] && !isSpared ? [findingOf(claim, rivals[0])] : [];
    });
    if (found.length === 0) return entry;
    return { ...entry, findings: sortFindings([...entry.findings, ...found]) };
  });
}

/** The file as it reads alone. What it shared with others may no longer be true. */
export function withoutSharedAddresses(entry: TopologyFile): TopologyFile {
  const findings = entry.findings.filter(({ rule }) => rule !== RULE);
  return findings.length === entry.findings.length ? entry : { ...entry, findings };
}

function waives({ draft }: TopologyFile): boolean {
  return draft?.waive.includes(RULE) ?? false;
}

/** It names no line of the other file, since an edit there would make it look like a new finding. */
function findingOf({ entry, label, path }: Claim, rival: Claim): Finding {
  const problem = `Two clusters claim one address: ${label}, and ${rival.label} in ${rival.entry.file}.`;
  const message = `${problem} Change one, or waive this if they are on separate networks.`;
  const found = place({ rule: RULE, path, message }, entry.file, entry.locator);
  return forTopology(found, entry.file, entry.name);
}

function rivalFinder(claims: readonly Claim[]): (claim: Claim) => Claim[] {
  const ranges = claims.filter(({ isRange }) => isRange);
  const byHost = new Map<string, Claim[]>();
  for (const claim of claims.filter(({ isRange }) => !isRange)) {
    const same = byHost.get(claim.host);
    if (same) same.push(claim);
    else byHost.set(claim.host, [claim]);
  }
  return (claim) => {
    const { span } = claim;
    const sameHost = (byHost.get(claim.host) ?? []).filter((other) => isSameRoute(claim, other));
    const overlapping = (claim.isRange ? claims : ranges).filter(
      (other) => span && other.span && overlaps(span, other.span),
    );
    // Two files of one name are versions of one cluster, and duplicate-topology reports those.
    return [...sameHost, ...overlapping].filter(({ entry }) => entry.name !== claim.entry.name);
  };
}

function claimsOf(entry: TopologyFile): Claim[] {
  const { draft, declared } = entry;
  if (!draft) return [];
  const indices = declared.nodes?.flatMap((node, index) => (node ? [index] : [])) ?? [];
  const claims = [
    ...draft.nodes.flatMap((node, at) => nodeClaims(node, draft, ['nodes', indices[at] ?? 0])),
    ...apiClaims(draft),
  ];
  const distinct = new Map<string, Claim>();
  for (const claim of claims) {
    const key = `${claim.host} ${claim.port} ${claim.jump ?? ''}`;
    const address = claim.port === undefined ? parseAddress(claim.host) : undefined;
    const span = address === undefined ? undefined : { first: address, last: address };
    if (!distinct.has(key)) distinct.set(key, { ...claim, entry, span });
  }
  const { mode, range } = draft.exposition;
  if (mode !== 'lb-ipam' || range === undefined) return [...distinct.values()];
  const path = ['exposition', declared.exposition?.range ? 'range' : 'plage'];
  const label = `the range ${range}`;
  const pool = { entry, host: range, label, path, isRange: true, span: parseRange(range) };
  return [...distinct.values(), pool];
}

/** A bare name such as cp1 is left out: it says nothing of where the machine is. */
function nodeClaims(node: Node, topology: Topology, at: Path): Omit<Claim, 'entry'>[] {
  return addressesOf(node, topology)
    .filter(({ source, host }) => source !== 'name' || host.includes('.'))
    .map((address) => ({
      host: address.host,
      port: address.port,
      jump: address.jump,
      label: `${address.host} of the node ${quote(node.name)}`,
      path: [...at, ...keysOf(address)],
    }));
}

/** One external balancer may serve several clusters, each on a port of its own. */
function apiClaims({ network }: Topology): Omit<Claim, 'entry'>[] {
  const isExternal = network.control_plane_lb !== undefined && !balancerOf(network).virtual;
  const addresses = [
    ['the VIP', network.control_plane_lb?.ip, ['control_plane_lb', 'ip']],
    ["the control plane's address", network.control_plane_ip, ['control_plane_ip']],
    ['the endpoint', network.control_plane_endpoint, ['control_plane_endpoint']],
  ] as const;
  const port = isExternal ? `API ${network.control_plane_port}` : undefined;
  return addresses.flatMap(([name, host, keys]) =>
    host && isIP(host)
      ? [{ host, port, label: `${name} ${host}`, path: ['network', ...keys] }]
      : [],
  );
}
