import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileAtomically } from '../core/base/files/write.ts';
import {
  BARE_NODE,
  type Benchmark,
  cadastre,
  type Figure,
  type Invocation,
  peakMemory,
  ratio,
} from './measure.ts';

const FLEET = 50;
const SHARING = 200;

function git(cwd: string, ...args: string[]): void {
  const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.invalid'];
  execFileSync('git', [...identity, ...args], { cwd });
}

/** Two lines a node. `network` is the second byte of every address. */
function topology(nodes: number, network: number = 16): string {
  const workers = Array.from(
    { length: nodes - 1 },
    (_node, index) =>
      `  - name: node${index}\n    ansible_host: 172.${network}.${index >> 7}.${(index & 127) + 1}\n`,
  );
  return `network:\n  pod_subnet: 100.64.0.0/10\nnodes:\n  - name: cp1\n    roles: [control]\n${workers.join('')}`;
}

class Site {
  readonly cwd: string;

  constructor(scratch: string, nodes: number) {
    this.cwd = join(scratch, String(nodes));
    mkdirSync(join(this.cwd, 'topologies'), { recursive: true });
    git(this.cwd, 'init', '--quiet', '--initial-branch=main');
    this.commit('main', topology(nodes));
  }

  commit(branch: string, text: string): void {
    if (branch !== 'main') git(this.cwd, 'switch', '--quiet', '--create', branch, 'main');
    writeFileSync(join(this.cwd, 'topologies', 'big.yaml'), text);
    const [node, ...args] = cadastre('generate');
    execFileSync(node, args, { cwd: this.cwd });
    git(this.cwd, 'add', '.');
    git(this.cwd, 'commit', '--quiet', '--message', branch);
  }

  get generate(): Invocation {
    const prepare = (): void =>
      rmSync(join(this.cwd, 'generated'), { recursive: true, force: true });
    return { command: cadastre('generate'), cwd: this.cwd, prepare };
  }

  review(branch: string): Invocation {
    return { command: cadastre('review', '--base', 'main', '--head', branch), cwd: this.cwd };
  }
}

/** A README's change in a repository of 50 topologies, each with a template and a chart or with neither. */
function proseChange(scratch: string, withInputs: boolean): Invocation {
  const cwd = join(scratch, withInputs ? 'fleet' : 'plain-fleet');
  const names = Array.from({ length: FLEET }, (_name, index) => `site${index}`);
  const files = new Map(
    names.map((name, index) => [
      `topologies/${name}.yaml`,
      topology(4, index).replace(
        'network:',
        withInputs ? `layers: [${name}]\nnetwork:` : 'network:',
      ),
    ]),
  );
  if (withInputs) {
    const steps = names.map((name) => [
      name,
      { chart: { path: `charts/${name}`, namespace: name } },
    ]);
    const artifacts = names.map((name) => ({
      topology: name,
      template: `templates/${name}.j2`,
      output: `hosts/${name}`,
    }));
    files.set('cadastre.yaml', JSON.stringify({ steps: Object.fromEntries(steps), artifacts }));
    for (const name of names) {
      files.set(`templates/${name}.j2`, `# ${name}\n{{ worker_nodes | join(' ') }}\n`);
      files.set(`charts/${name}/Chart.yaml`, `{apiVersion: v2, name: ${name}, version: 1.0.0}`);
      files.set(
        `charts/${name}/templates/map.yaml`,
        `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}}`,
      );
    }
  }
  for (const [path, text] of files) writeFileAtomically(join(cwd, path), text);
  const [node, ...generate] = cadastre('generate');
  execFileSync(node, generate, { cwd });
  git(cwd, 'init', '--quiet', '--initial-branch=main');
  git(cwd, 'add', '.');
  git(cwd, 'commit', '--quiet', '--message', 'main');
  writeFileSync(join(cwd, 'README.md'), 'Our clusters.\n');
  return { command: cadastre('review', '--base', 'main'), cwd };
}

/** A new version in a file that 200 topologies extend, with their generated files. */
function sharedChange(scratch: string): Invocation {
  const cwd = join(scratch, 'sharing');
  for (let index = 0; index < SHARING; index++) {
    const text = `extends: shared/site.yaml\n${topology(4, index)}`;
    writeFileAtomically(join(cwd, `topologies/site${index}.yaml`), text);
  }
  function commit(version: string): void {
    const shared = `kubernetes: {version: "${version}"}\nexposition: {mode: nodeport}\n`;
    writeFileAtomically(join(cwd, 'topologies/shared/site.yaml'), shared);
    const [node, ...generate] = cadastre('generate');
    execFileSync(node, generate, { cwd });
    git(cwd, 'add', '.');
    git(cwd, 'commit', '--quiet', '--message', version);
  }
  git(cwd, 'init', '--quiet', '--initial-branch=main');
  commit('1.35');
  git(cwd, 'switch', '--quiet', '--create', 'upgrade');
  commit('1.36');
  return { command: cadastre('review', '--base', 'main', '--head', 'upgrade'), cwd };
}

const benchmark: Benchmark = async (scratch): Promise<Figure[]> => {
  const small = new Site(scratch, 4);
  const large = new Site(scratch, 5000);
  const largest = new Site(scratch, 10_000);
  for (const [site, nodes] of [
    [large, 5000],
    [largest, 10_000],
  ] as const) {
    site.commit('one', topology(nodes).replace('172.16.1.1\n', '172.17.1.1\n'));
    site.commit('all', topology(nodes, 17));
  }
  return [
    ratio('generate, 4 nodes', 2, small.generate, BARE_NODE, 41),
    ratio('generate, 5,000 nodes', 9, large.generate, BARE_NODE, 15),
    peakMemory('generate, 5,000 nodes', 250, large.generate),
    ratio('review, one node of 5,000 changed', 20, large.review('one'), BARE_NODE, 9),
    ratio('review, all 5,000 changed', 40, large.review('all'), BARE_NODE, 9),
    ratio('review, one shared change over 200 topologies', 40, sharedChange(scratch), BARE_NODE, 9),
    ratio(
      'review, prose in 50 topologies with templates and charts, against 50 without',
      1.5,
      proseChange(scratch, true),
      proseChange(scratch, false),
      15,
    ),
    ratio('generate, 10,000 nodes against 5,000', 2, largest.generate, large.generate, 7),
    ratio(
      'review, all 10,000 changed against 5,000',
      2,
      largest.review('all'),
      large.review('all'),
      7,
    ),
  ];
};

export default benchmark;
