import { describe, expect, it } from 'vitest';
import { readConfig } from '../../../../core/model/config/read.ts';
import { readTopologyFile } from '../../../../core/model/repository/topology-file.ts';
import {
  chooseScenarios,
  scenarioCatalogue,
  whyNot,
} from '../../../../core/proof/scenarios/catalogue.ts';
import { junitReport } from '../../../../core/proof/scenarios/junit.ts';
import { allPassed } from '../../../../core/proof/scenarios/play.ts';
import { resolved } from '../../../support/model.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';

const CONFIG = `scenarios:
  - {id: escape, type: security, run: escape.sh, offensive: true}
  - {id: backup, type: resilience, run: backup.sh, needs: {layers: [store], nodes: 4}}
  - {id: limits-audit, type: security, run: limits.sh}
  - {id: charts, type: unit, run: charts.sh}
`;
const { config } = readConfig(Buffer.from(CONFIG));
const catalogue = scenarioCatalogue(config);
const topologyOf = (text: string) =>
  readTopologyFile('site.yaml', Buffer.from(text), config).topology;
const PROD = topologyOf('catalog: {profile: store}');
const BENCH = topologyOf('catalog: {terrain: local}');
const chosen = (topology, ...words) =>
  chooseScenarios(catalogue, topology, words).map(({ id }) => id);

describe('the catalogue', () => {
  it.each([
    ['volume-round-trip', 'catalog: {profile: base}', 'needs a storage layer'],
    ['volume-round-trip', 'layers: [ceph]', 'needs a storage layer'],
    ['volume-round-trip', 'layers: [store]', undefined],
    ['control-node-loss', 'catalog: {terrain: local}', 'needs 3 control nodes, and has 1'],
    ['control-node-loss', 'catalog: {terrain: local, topology: ha-3cp}', undefined],
    ['control-node-loss', 'catalog: {topology: ha-3cp}', 'chaos, so refused on a prod target'],
    ['escape', 'catalog: {terrain: cloud}', 'offensive, so refused on a prod target'],
    ['default-deny', 'network: {cni: bridge}', 'the bridge CNI enforces no NetworkPolicy'],
    ['exposition', 'exposition: {mode: none}', 'the topology exposes nothing'],
    ['exposition', 'exposition: {mode: lb-ipam}', 'needs exposition.range'],
    ['prometheus-scrapes', 'layers: [gitops]', 'needs the layer monitoring'],
    ['host-hardening', 'hardening: {enabled: true}', undefined],
    [
      'host-hardening',
      'hardening: {enabled: true, tags: [pod-security]}',
      'needs hardening of the hosts',
    ],
    [
      'ssh-guessing',
      'catalog: {terrain: local}\nhardening: true',
      'needs the hardening tag fail2ban',
    ],
    ['packet-loss', 'catalog: {terrain: local}', undefined],
    [
      'network-partition',
      'catalog: {terrain: local, topology: ha-3cp}',
      'needs a worker that is not a control node',
    ],
    ['log-search', 'layers: [obs]', 'needs the layer logs'],
    ['log-search', 'layers: [logs]', undefined],
    ['layer-pages', 'layers: [metrics]', 'needs a built-in layer that has a page'],
    ['pod-encryption', '{}', "needs Cilium's WireGuard encryption"],
    ['hubble-flows', '{}', "needs Hubble's relay"],
    [
      'storage-node-loss',
      'catalog: {terrain: local, topology: ha-3cp}\nlayers: [ceph]\nstorage: ceph',
      'needs a storage node that is not a control node',
    ],
    ['backup', 'layers: [ceph]', 'needs the layers sc and datalake'],
    ['backup', 'catalog: {profile: store, terrain: local}', 'needs 4 nodes, and has 3'],
    ['backup', 'catalog: {profile: store}', undefined],
  ])('%s on %j: %s', (id, text, reason) => {
    const scenario = catalogue.find((each) => each.id === id);
    expect(whyNot(scenario, topologyOf(text))).toBe(reason);
  });

  it('chooses by id and type, each once, with chaos last', () => {
    expect(chosen(BENCH, 'pod-kill', 'GitOps', 'argocd-healthy')).toEqual([
      'argocd-healthy',
      'pod-kill',
    ]);
    expect(() => chosen(BENCH, 'pod-kil')).toThrow('Did you mean "pod-kill"?');
  });

  it("plays a repository's unit tests first, and says so if a type has no scenario", () => {
    expect([chosen(BENCH, 'all')[0], chosen(BENCH, 'unit')]).toEqual(['charts', ['charts']]);
    expect(() => chosen(BENCH, 'integration')).toThrow('No scenario has the type "integration".');
  });

  it('adds no skip to a type that was played with --strict', () => {
    const skipped = (...words) =>
      chooseScenarios(catalogue, PROD, words).flatMap((each) =>
        whyNot(each, PROD) ? each.id : [],
      );
    expect(skipped('security')).toEqual(['escape']);
    expect(chosen(PROD, 'security')).toContain('security-context');
    expect(skipped('Host-Hardening')).toEqual(['host-hardening']);
  });

  it.each([
    ['logs', 'log-search'],
    ['monitoring', 'alert-delivery'],
    ['gitops', 'gitops-push'],
    ['dataops', 'workflow-postgres'],
  ])("does not try a repository's own %s with %s", (layer, id) => {
    const idsWith = (text: string) => {
      const { config } = readConfig(Buffer.from(text));
      const topology = resolved(`layers: [${layer}]`, text);
      return chooseScenarios(scenarioCatalogue(config), topology, ['all']).map((each) => each.id);
    };
    expect(idsWith(`steps: {${layer}: {timeout: 900}}`)).toContain(id);
    expect(idsWith(`steps: {${layer}: {playbook: own.yaml}}`)).not.toContain(id);
  });

  it('wipes control nodes only for one who names that scenario, and never on prod', () => {
    expect(chosen(BENCH, 'all', 'chaos')).not.toContain('backup-restore');
    expect(chosen(BENCH, 'backup-restore')).toEqual(['backup-restore']);
    expect(() => chosen(PROD, 'backup-restore')).toThrow('is a prod target, which refuses');
  });

  it.each([
    'chaos',
    'pod-kill',
    'escape',
    'ssh-guessing',
    'pod-escape',
    'exfiltration',
    'packet-loss',
    'network-partition',
    'storage-node-loss',
    'cpu-saturation',
    'memory-saturation',
  ])('refuses %s on a prod target', (word) => {
    expect(() => chosen(PROD, 'gitops', word)).toThrow('is a prod target, which refuses');
  });

  it("lets a repository's script replace a built-in scenario", () => {
    expect(catalogue.filter(({ id }) => id === 'limits-audit')).toMatchObject([
      { script: 'limits.sh' },
    ]);
  });

  it('lists what applies and why the rest does not, with no cluster', async () => {
    const repo = workspace({ 'topology.yaml': 'layers: [gitops]\n' });
    const { stdout } = await repo.cadastre('scenarios');
    expect(stdout).toMatch(
      /^Apply:.*argocd-healthy.*Do not apply:.*prometheus-scrapes +observability +needs the layer/s,
    );
    const { scenarios } = await repo.json('scenarios');
    expect(scenarios).toContainEqual(
      expect.objectContaining({ id: 'pod-kill', type: 'chaos', applies: false }),
    );
  });
});

it('never counts a skip as a pass', () => {
  const verdict = (...statuses) => allPassed(statuses.map((status) => ({ status })));
  expect([verdict(), verdict('skipped'), verdict('passed', 'failed')]).toEqual([
    false,
    false,
    false,
  ]);
  expect(verdict('passed', 'skipped')).toBe(true);
});

describeWith(['python3'], 'the JUnit report', () => {
  it('is XML whatever a scenario printed', async () => {
    const detail = '<a b="&">]]> \u001b[31m\0 \ud800\uffff';
    const results = ['passed', 'failed', 'skipped'].map((status) => ({
      id: status,
      type: 'chaos',
      seconds: 1.5,
      status,
      detail,
      evidence: [detail],
    }));
    const read = `import sys, json, xml.etree.ElementTree as xml
suite = xml.parse(sys.stdin.buffer).getroot()[0]
print(json.dumps([suite.attrib, [case[0].tag for case in suite], suite[1][0].get("message")]))`;
    const { stdout } = await workspace().run('python3', ['-c', read], {
      input: junitReport('prod', results),
    });
    expect(JSON.parse(stdout)).toEqual([
      { name: 'prod', tests: '3', failures: '1', errors: '0', skipped: '1', time: '4.5' },
      ['system-out', 'failure', 'skipped'],
      '<a b="&">]]> \\u001b[31m\\u0000 \ufffd\ufffd',
    ]);
  });
});
