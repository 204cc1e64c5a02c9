// Renovate itself is too large to be a dependency, so this holds the recipe against our own keys.
import { expect, it } from 'vitest';
import { ciliumReleaseOf } from '../core/model/steps/cilium.ts';
import { releasesOf } from '../core/model/steps/releases.ts';
import { stack } from './support/layers.ts';
import { blocksOf } from './support/manual.ts';
import { CLEAN, readTopology } from './support/model.ts';

const LAYERS = 'layers: [metrics, gitops, dataops]\nkubernetes: {version: "1.36"}\n';
const ON_CEPH = `${LAYERS}nodes: [{name: cp1, roles: [control], disks: [sdb]}]\n`;

const queries: string[] = JSON.parse(
  blocksOf('docs/renovate.md', 'json renovate'),
).customManagers.flatMap(({ matchStrings }) => matchStrings);

/** Where the query of a variable looks its chart up, as `REPOSITORY/NAME`. */
function addressFor(variable: string): string | undefined {
  const query = queries.find((each) => each.replaceAll('`', '').startsWith(`**.${variable}.{`));
  const field = (name: string) => new RegExp(`'${name}': '(.+?)'`).exec(query ?? '')?.[1];
  return query && `${field('registryUrl') ?? 'oci:/'}/${field('depName')}`;
}

it('looks up every built-in chart where Cadastre takes it from, and no other', () => {
  const charts = [ON_CEPH, CLEAN + LAYERS].flatMap((text) => {
    const { topology, steps, step } = stack(text);
    const releases = steps.flatMap((each) => releasesOf(topology, each) ?? []);
    return [
      ['cilium_version', ciliumReleaseOf(topology, step('bootstrap'))?.chart],
      ...releases.map(({ name, chart }) => [`layer_versions.${name}`, chart]),
    ];
  });
  const published = new Map(charts.filter(([, chart]) => chart.repo));
  for (const [variable, { repo, name }] of published) {
    expect(addressFor(variable), variable).toBe(`${repo}/${name}`);
  }
  expect(queries.filter((query) => /^\*\*\.(layer|cilium)_/.test(query))).toHaveLength(
    published.size,
  );
});

it('names only variables that Cadastre reads', () => {
  const names = new Set(queries.flatMap((query) => /^\*\*\.(\w+)/.exec(query)?.[1] ?? []));
  expect(names.size).toBe(3);
  // Only a variable that Cadastre knows has a shape that a list can break.
  for (const name of names) {
    const { findings } = readTopology(`${CLEAN}vars: {${name}: [1]}\n`);
    expect(findings.map(({ rule }) => rule).join(), name).toMatch(/(invalid|unusable)-variable/);
  }
});

it("reads Kubernetes' version and a step's chart where Cadastre does", () => {
  const chart = '{name: web, repo: "oci://example.org", version: 1.2.3, namespace: web}';
  const { topology, config } = stack(CLEAN + LAYERS, `steps: {web: {chart: ${chart}}}\n`);
  const [, section = '', key = ''] = /^(\w+)\.\((\w+)/.exec(queries[0] ?? '') ?? [];
  expect(topology[section][key]).toBe('1.36');
  const versions = queries.flatMap((query) => {
    const [, part, field] = /^steps\.\*\.(\w+).*'currentValue': (\w+)/.exec(query) ?? [];
    return part ? [config.catalog.steps.get('web')?.[part][field]] : [];
  });
  expect(versions).toEqual(['1.2.3', '1.2.3']);
});
