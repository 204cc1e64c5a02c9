import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatFinding } from '../../../core/base/findings/finding.ts';
import { stepFiles } from '../../../core/model/inputs/step-files.ts';
import { openRepository } from '../../../core/model/repository/repository.ts';
import { requireValid } from '../../../core/model/repository/select.ts';
import { compareSettings, settingsOf } from '../../../core/model/repository/settings.ts';
import { stepsOf } from '../../../core/model/steps/graph.ts';
import { fingerprint } from '../../../core/model/topology/fingerprint.ts';
import { maskedReview } from '../../../core/review/masked.ts';
import { reviewChange, reviewRepositories } from '../../../core/review/review.ts';
import { CLEAN, memoryTree, resolved } from '../../support/model.ts';

const PROD = 'topologies/prod.yaml';
const STAGING = 'topologies/staging.yaml';
const SITE = 'shared/site.yaml';
const [, NODES = ''] = /(nodes:[\s\S]*)exposition/.exec(CLEAN) ?? [];
const COMMON = CLEAN.replace(NODES, '');
const OWN = `extends: ../shared/site.yaml\n${NODES}`;
const FLEET = { [SITE]: COMMON, [PROD]: OWN, [STAGING]: OWN.replaceAll('192.0.2', '198.51.100') };

const open = (files: Record<string, string>) => openRepository(memoryTree({ ...FLEET, ...files }));

async function prod(files: Record<string, string>) {
  const repository = await open(files);
  return requireValid(repository, repository.topologies.get('prod'));
}

async function findings(files: Record<string, string>) {
  const entry = (await open(files)).topologies.get('prod');
  return entry.findings.map(formatFinding);
}

describe('extends', () => {
  it('gives the flat file, however its settings are dealt out', async () => {
    const settings = [
      ['network', 'pod_subnet', '10.8.0.0/16', '10.9.0.0/16'],
      ['network', 'control_plane_port', 443, 8443],
      ['kubernetes', 'version', '1.35', '1.36'],
      ['hardening', 'tags', ['sshd', 'audit'], ['audit']],
      ['vars', 'ports', [1, 2], [3]],
      ['vars', 'motd', { text: 'old' }, null],
    ] as const;
    const places = fc.array(fc.subarray([0, 1, 2, 3], { minLength: 1 }), {
      minLength: 6,
      maxLength: 6,
    });
    await fc.assert(
      fc.asyncProperty(places, async (dealt) => {
        const files = [{}, { extends: 'a.yaml' }, {}, {}];
        const flat = {};
        for (const [index, [section, key, loser, winner]] of settings.entries()) {
          flat[section] = { ...flat[section], [key]: winner };
          for (const at of dealt[index]) {
            const value = at === dealt[index].at(-1) ? winner : loser;
            files[at][section] = { ...files[at][section], [key]: value };
          }
        }
        const [a, b, c, own] = files;
        const nodes = [{ name: 'cp1', roles: ['control', 'worker'] }];
        const { topology } = await prod({
          'deep/er/a.yaml': JSON.stringify(a),
          'deep/er/b.yaml': JSON.stringify(b),
          'c.yaml': JSON.stringify(c),
          [PROD]: JSON.stringify({ extends: ['../deep/er/b.yaml', '../c.yaml'], nodes, ...own }),
        });
        expect(fingerprint(topology)).toBe(
          fingerprint(resolved(JSON.stringify({ nodes, ...flat }))),
        );
      }),
      { seed: 21, numRuns: 40 },
    );
  });

  it('merges at every depth, keeps tags, and keeps a section that is left empty', async () => {
    const { topology } = await prod({
      [SITE]: `${COMMON}vars: {a: {b: {c: 1, d: 2}}, host: !jinja "{{ x }}"}\n`,
      [PROD]: `${OWN}storage:\nvars: {a: {b: {d: 3}}}\n`,
    });
    const flat = `${CLEAN}vars: {a: {b: {c: 1, d: 3}}, host: !jinja "{{ x }}"}\n`;
    expect(topology).toEqual(resolved(flat));
  });

  it('is a variable where extra_keys lists it', async () => {
    const { topology } = await prod({ 'cadastre.yaml': 'extra_keys: [extends]\n' });
    expect(topology.vars.extends).toBe('../shared/site.yaml');
    expect(topology.exposition.mode).not.toBe('nodeport');
  });

  const many = Array.from({ length: 70 }, (_, index) => `n${index}.yaml`);
  it.each([
    ['a typo', `${COMMON}netwrok: {}\n`, `${SITE}:7:1: error: "netwrok"`],
    ['a wrong value', COMMON.replace('nodeport', 'nodeprot'), `${SITE}:4:9: error: "mode"`],
    ['a broken rule', `${COMMON}layers: [nope]\n`, `${SITE}:7:10: error: For prod: `],
    ['bad YAML', 'a: [\n', `${SITE}:2:1: error: This is not valid YAML`],
    ['a list', '- a\n', `${SITE}:1:1: error: The file is not a mapping`],
    ['a name', `name: other\n${COMMON}`, `${SITE}:1:1: error: "name" belongs to one cluster`],
    ['nodes', CLEAN, `${SITE}:3:1: error: "nodes" belongs`],
    ['a kubeconfig', 'kubeconfig: x\n', `${SITE}:1:1: error: "kubeconfig" belongs`],
    ['a missing file', 'extends: [x.yaml]\n', `${SITE}:1:11: error: There is no file "x.yaml"`],
    ['a folder', 'extends: .\n', `${SITE}:1:10: error: There is no file`],
    ['a mapping for a path', 'extends: {a: b}\n', `${SITE}:1:1: error: `],
    ['a way out', 'extends: ../../x.yaml\n', 'leads out of the repository'],
    ['an absolute path', 'extends: /shared/site.yaml\n', 'leads out of the repository'],
    ['a cycle', 'extends: site.yaml\n', `extend each other: ${SITE} -> ${SITE}.`],
    ['a way back', 'extends: ../topologies/prod.yaml\n', `${PROD} -> ${SITE} -> ${PROD}.`],
    ['a secret', `${COMMON}vars: {db_password: hunter2hunter2}\n`, `${SITE}:7:21: warning: db_`],
    ['too many files', `extends: [${many}]\n`, 'may extend 64 files'],
  ])('places %s in the shared file', async (_, text, expected) => {
    const empty = Object.fromEntries(many.map((name) => [`shared/${name}`, '{}']));
    expect(await findings({ ...empty, [SITE]: text })).toEqual([expect.stringContaining(expected)]);
  });

  it('warns of an empty shared file', async () => {
    expect((await findings({ [SITE]: '' }))[0]).toMatch(/^shared.site.yaml.*empty-shared-file/);
  });

  it('reports a wrong shared value in every topology, and none that is overridden', async () => {
    const { topologies } = await open({
      [SITE]: COMMON.replace('nodeport', 'nodeprot'),
      'topologies/zeta.yaml': `${OWN}exposition: {mode: nodeport}\nwaive: [shared-address]\n`,
    });
    const valid = [...topologies.values()].map(({ topology }) => topology?.name);
    expect(valid).toEqual([undefined, undefined, 'zeta']);
  });

  it('names the file of a line that a message refers to', async () => {
    const range = COMMON.replace('mode: nodeport', 'range: 192.0.2.12-192.0.2.20');
    expect((await findings({ [SITE]: range })).slice(0, 2)).toEqual([
      expect.stringContaining(`${SITE}:4:10: warning: For prod: Two clusters claim one address`),
      expect.stringMatching(/^topologies\/prod.yaml:11:.*\(line 4 of shared\/site.yaml\)/),
    ]);
  });

  it('warns where a short form loses a setting, and of a misspelt key', async () => {
    const site = `${COMMON}kubernetes: {version: "1.35", air_gap: {images: /srv}}\n`;
    const own = `${OWN}kubernetes: "1.36"\nstorage: local-path\nextend: x\n`;
    expect(await findings({ [SITE]: site, [PROD]: own })).toEqual([
      expect.stringMatching(/:12:1: warning: .*"air_gap" is lost.*\[replaced-section\]/),
      expect.stringMatching(/:14:1: warning: .*Did you mean "extends"\?/),
    ]);
  });

  it.each([
    ['hides a shared file', { 'topologies/base.yaml': COMMON }, ['prod', 'staging']],
    ['keeps a cluster', { 'topologies/base.yaml': CLEAN }, ['base', 'prod', 'staging']],
    [
      'keeps a cycle',
      { 'topologies/base.yaml': 'extends: prod.yaml\n', [PROD]: 'extends: base.yaml\n' },
      ['base', 'prod', 'staging'],
    ],
  ])('among the topologies, %s', async (_, files, names) => {
    const { topologies } = await open({ [PROD]: `extends: base.yaml\n${NODES}`, ...files });
    expect([...topologies.keys()]).toEqual(names);
  });

  it('lets no artifact overwrite a shared file', async () => {
    const config = `artifacts: [{topology: prod, template: a.j2, output: ${SITE}}]\n`;
    const repository = await open({ 'cadastre.yaml': config, 'a.j2': '' });
    expect(repository.findings).toMatchObject([{ rule: 'invalid-artifact' }]);
  });

  it("counts a shared file among a step's inputs only where a playbook names it", async () => {
    async function inputs(playbook: string) {
      const repository = await open({
        'cadastre.yaml': 'steps: {tune: {playbook: shared/tune.yaml, reads: []}}\n',
        'shared/tune.yaml': playbook,
        [PROD]: `${OWN}layers: [tune]\n`,
      });
      const { topology } = repository.topologies.get('prod');
      const step = stepsOf(topology, repository.config.catalog).find(({ name }) => name === 'tune');
      return [...(await stepFiles(repository, topology, step)).keys()];
    }
    expect(await inputs('- {hosts: all, vars_files: ["{{ x }}"]}\n')).not.toContain(SITE);
    expect(await inputs('- {hosts: all, vars_files: [site.yaml]}\n')).toContain(SITE);
  });
});

describe('the review of a shared file', () => {
  const review = (head: Record<string, string>, base: Record<string, string> = {}) =>
    reviewChange({
      base: memoryTree({ ...FLEET, ...base }),
      head: memoryTree({ ...FLEET, ...base, ...head }),
    });
  const subnet = (third: number) => ({
    [SITE]: `${COMMON}network: {pod_subnet: 10.${third}.0.0/16}\n`,
  });

  it('covers each topology that it reaches, and ties consent to the shared value', async () => {
    const both = await review(subnet(8));
    expect(both).toMatchObject({
      verdict: 'fail',
      topologies: [{ name: 'prod' }, { name: 'staging' }],
    });
    expect((await review(subnet(9))).destructive.digest).not.toBe(both.destructive.digest);
    const overriding = { [PROD]: `${OWN}network: {pod_subnet: 10.7.0.0/16}\n` };
    expect((await review(subnet(8), overriding)).topologies).toMatchObject([{ name: 'staging' }]);
  });

  it('finds no change in a move to a shared file, or in a comment there', async () => {
    expect((await review({ [PROD]: OWN }, { [PROD]: CLEAN })).topologies).toMatchObject([
      { changes: [], diffs: [] },
    ]);
    expect((await review({ [SITE]: `# Ours\n${COMMON}` })).touched).toBe(false);
  });

  it('fails on its deletion, and on an edit that hides behind an old mistake', async () => {
    const { [SITE]: _, ...rest } = FLEET;
    const deleted = await reviewChange({ base: memoryTree(FLEET), head: memoryTree(rest) });
    expect(deleted.findings.map(({ file }) => file)).toEqual([PROD, STAGING]);
    const broken = { [PROD]: `${OWN}storgae: {}\n`, [STAGING]: CLEAN };
    expect((await review(subnet(8), broken)).verdict).toBe('fail');
  });

  it('compares with the shared file of a base whose cadastre.yaml is broken', async () => {
    const mended = await review({ 'cadastre.yaml': '', ...subnet(8) }, { 'cadastre.yaml': 'a: [' });
    expect(mended.topologies[0].changes.map(({ rule }) => rule)).not.toContain('unknown-baseline');
    expect(mended.risk).toBe('destructive');
  });

  it('points out a new expression once, and masks a secret', async () => {
    const base = await open({});
    const vars = 'vars: {who: !jinja "{{ x }}", db_password: hunter2hunter2, a: hunter2hunter2}\n';
    const head = await open({ [SITE]: COMMON + vars });
    const result = maskedReview(await reviewRepositories(base, head), { base, head });
    expect(result.findings.filter(({ rule }) => rule === 'new-jinja')).toMatchObject([
      { file: SITE, line: 7 },
    ]);
    expect(JSON.stringify(result)).toContain('db_password');
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });
});

describe('settings', () => {
  const FILES = {
    'cadastre.yaml': 'extra_keys: [gitea]\nvars: [{set: {zone: a}}]\n',
    [SITE]: `${COMMON}gitea: {port: 1}\ngroup_vars: {workers: {gpu: true}}\n`,
    [PROD]: `${OWN}vars: {db_password: hunter2hunter2}\n`,
    [STAGING]: `${OWN.replace('w2', 'w3')}vars: {db_password: swordfish99}\n`,
  };

  it('each say where they come from', async () => {
    const settings = settingsOf(await open(FILES), await prod(FILES));
    expect(Object.fromEntries(settings.map(({ key, origin }) => [key, origin]))).toMatchObject({
      'storage.backend': { file: SITE, line: 6 },
      'network.cni': null,
      'vars.zone': { file: 'cadastre.yaml' },
      'vars.gitea.port': { file: SITE, line: 7 },
      'vars.db_password': { file: PROD, line: 12 },
      'nodes.w1.ansible_host': { file: PROD, line: 8 },
      'nodes.w1.vars.gpu': { file: SITE, line: 8 },
    });
  });

  it('differ by node name, and in a secret that neither side shows', async () => {
    const repository = await open(FILES);
    const [own, other] = repository.topologyFiles.map((entry) => requireValid(repository, entry));
    const differences = compareSettings(repository, own, other);
    const keys = differences.map(({ key }) => key).filter((key) => !/^nodes\.w[23]\./.test(key));
    expect(keys).toEqual(['name', 'vars.db_password', 'nodes']);
    expect(differences).toContainEqual(
      expect.objectContaining({ key: 'nodes.w3.roles', own: null }),
    );
    expect(JSON.stringify(differences)).not.toMatch(/hunter2|swordfish/);
  });
});
