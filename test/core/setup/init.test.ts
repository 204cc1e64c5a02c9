import { readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { DEFAULT_KUBERNETES } from '../../../core/model/versions/support.ts';
import { packageFile } from '../../../core/package-files.ts';
import { CLEAN } from '../../support/model.ts';
import { describeWith } from '../../support/requirements.ts';
import { KEYS, onTerminal } from '../../support/terminal.ts';
import { undated } from '../../support/undated.ts';
import { workspace } from '../../support/workspace.ts';

const FILE = 'topologies/prod.yaml';
const REVIEW = '.github/workflows/cadastre-review.yaml';

describe('init', () => {
  it.each([
    [[]],
    [['--terrain', 'local', '--profile', 'obs']],
    [
      [
        '--control',
        '192.0.2.1,b=192.0.2.2,c',
        '--vip',
        '192.0.2.9',
        '--range',
        '192.0.2.64/28',
        '--user',
        'no',
      ],
    ],
  ])(
    'writes files that have no finding, and fit the schemas that they name (%j)',
    async (flags) => {
      const repo = workspace();
      const { written } = await repo.json('init', 'prod', ...flags);
      expect(undated((await repo.json('validate')).findings)).toEqual([]);
      expect(parse(repo.read(FILE)).kubernetes.version).toBe(DEFAULT_KUBERNETES);
      for (const file of [FILE, 'cadastre.yaml']) {
        const [, schema] = /^# yaml-language-server: \$schema=(\S+)/.exec(repo.read(file));
        const fits = new Ajv({ strict: false }).compile(
          JSON.parse(repo.read(join(dirname(file), schema))),
        );
        expect(fits(parse(repo.read(file))), JSON.stringify(fits.errors)).toBe(true);
      }
      const workflows = readdirSync(packageFile('templates/workflows')).map(
        (name) => `.github/workflows/cadastre-${name}`,
      );
      expect(written).toEqual(expect.arrayContaining(workflows));
    },
  );

  it('overwrites nothing, and has nothing to do the second time', async () => {
    const mine = { [FILE]: CLEAN, 'cadastre.yaml': '# Mine.\n', [REVIEW]: '# Mine too.\n' };
    const repo = workspace({ ...mine, '.gitignore': '!admin.conf' });
    expect((await repo.json('init', 'prod')).kept).toEqual(Object.keys(mine));
    expect(Object.keys(mine).map((file) => repo.read(file))).toEqual(Object.values(mine));
    expect(repo.read('.gitignore')).toMatch(/^!admin\.conf\n\n#.*\n\/topology\.yaml\n/);
    expect(repo.read('.gitignore')).not.toContain('\nadmin.conf');
    expect((await repo.json('init')).written).toEqual([]);
  });

  it('says so when its flags describe a topology that is there already', async () => {
    const repo = workspace({ [FILE]: CLEAN });
    expect((await repo.cadastre('init', '--user', 'ops')).stderr).toContain(
      'what you described is not applied',
    );
    expect((await repo.cadastre('init', 'prod')).stderr).toBe('');
  });

  it("keeps a real topology.yaml tracked, and puts a new one where the repository's glob looks", async () => {
    const repo = workspace({
      'topology.yaml': CLEAN,
      'cadastre.yaml': 'topologies: clusters/*.yml\n',
    });
    expect((await repo.json('init', 'lab')).written).toContain('clusters/lab.yml');
    expect(repo.read('.gitignore')).not.toContain('topology.yaml');
  });

  it('adds a second topology to the matrix, or says what it lacks as doctor does', async () => {
    const repo = workspace();
    const refresh = '.github/workflows/cadastre-refresh.yaml';
    await repo.cadastre('init', 'paris', '--workflows', 'refresh', '--action', 'example/tool@v1');
    expect(
      await repo.json('init', 'dev', '--terrain', 'local', '--workflows', 'none'),
    ).toMatchObject({ notes: [] });
    const fix = expect.stringContaining('topology: [paris, lyon]');
    expect(await repo.json('init', 'lyon', '--workflows', 'none')).toMatchObject({
      written: ['topologies/lyon.yaml'],
      notes: [fix, expect.stringContaining('check_impact')],
    });
    repo.env.PATH = '';
    expect((await repo.json('doctor', '--offline')).checks).toContainEqual(
      expect.objectContaining({ name: 'workflows', fix }),
    );

    expect(await repo.json('init', '--workflows', 'refresh')).toMatchObject({
      written: [refresh],
      notes: expect.arrayContaining(['Give the prod runner a kubeconfig for lyon.']),
    });
    expect(repo.read(refresh)).toContain('topology: [paris, lyon]\n');
  });

  it('turns check_impact on, and says how for a topology that it cannot add to cadastre.yaml', async () => {
    const repo = workspace();
    await repo.cadastre('init', 'no', '--workflows', 'impact');
    expect(parse(repo.read('cadastre.yaml'), { version: '1.1' }).installs).toEqual({
      no: { check_impact: true },
    });
    expect((await repo.json('init', 'lyon', '--workflows', 'none')).notes).toEqual([
      expect.stringMatching(/cadastre-impact\.yaml does not watch lyon/),
      expect.stringContaining('add "lyon: { check_impact: true }" under "installs"'),
    ]);

    repo.write({ 'cadastre.yaml': 'installs: {lyno: {check_impact: true}}\n' });
    expect((await repo.json('validate')).findings).toContainEqual(
      expect.objectContaining({
        rule: 'unknown-topology',
        message: expect.stringContaining('Did you mean "lyon"?'),
      }),
    );
  });

  it('gives later workflows the Action of the first', async () => {
    const repo = workspace();
    await repo.cadastre('init', '--workflows', 'review', '--action', 'example/tool@v1');
    await repo.cadastre('init');
    expect(repo.read('.github/workflows/cadastre-refresh.yaml')).toContain(
      'uses: example/tool@v1\n',
    );
  });

  it('adds a workflow beside a cadastre.yaml that has errors', async () => {
    const repo = workspace({ [FILE]: CLEAN, 'cadastre.yaml': 'registri: x.yaml\n' });
    expect((await repo.json('init', '--workflows', 'review', '--yes')).written).toContain(REVIEW);
  });

  it('writes no topology beside a cadastre.yaml that has errors', async () => {
    const repo = workspace({ 'cadastre.yaml': 'topologeis: clusters/*.yaml\n' });
    expect(await repo.cadastre('init')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('has errors'),
    });
    expect(readdirSync(repo.root)).toEqual(['cadastre.yaml']);
  });

  it.each([
    [['../up'], 'cannot name a topology'],
    [['--control', '192.0.2.300'], 'Use an IP address'],
    [['--control', '192.0.2.1', '--range', '192.0.2.1-192.0.2.9'], '192.0.2.1-192.0.2.9. Move'],
    [['--worker', 'w1'], 'control role'],
    [['--workflows', 'reveiw'], 'Did you mean "review"?'],
    [['--action', 'a/b@v1\nrun: x'], 'does not name an Action'],
  ])('writes nothing for %j', async (args, words) => {
    const repo = workspace();
    expect(await repo.cadastre('init', ...args)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(words),
    });
    expect(readdirSync(repo.root)).toEqual([]);
  });
});

describeWith(['git', 'actionlint', 'python3'], 'init in a Git repository', () => {
  it('fits the workflows to its branch, its topology and its Action', async () => {
    const repo = workspace();
    repo.git('init', '--quiet', '--initial-branch=trunk');
    const { written } = await repo.json('init', 'paris', '--action', 'example/cadastre@v1');
    const workflows = written.filter((path) => path.startsWith('.github/'));
    const texts = workflows.map((path) => repo.read(path)).join('');
    expect(texts).not.toMatch(/OWNER\/|\[main\]|: \[?prod\]?$/m);
    expect(repo.read(REVIEW)).toMatch(/branches: \[trunk\].*uses: example\/cadastre@v1\n/s);
    const lint = await repo.run('actionlint', ['-ignore', 'label "cadastre-', ...workflows]);
    expect(lint).toMatchObject({ exitCode: 0, stdout: '' });
  });

  it('asks on a terminal, and again for a wrong answer', async () => {
    const repo = workspace();
    const terminal = onTerminal(repo, ['init'], {}, 80);
    await terminal.answer('Where will the cluster run?', KEYS.enter);
    await terminal.answer('What is its name?', KEYS.enter);
    await terminal.answer('What should it have?', KEYS.down + KEYS.enter);
    await terminal.answer('Control nodes', `192.0.2.1${KEYS.enter}`);
    await terminal.answer('Workers', `w1=192.0.2.2 192.0.2.300${KEYS.enter}`);
    await terminal.answer('cannot be', `\u007f\u007f${KEYS.enter}`);
    await terminal.answer('The SSH user', `ops${KEYS.enter}`);
    await terminal.answer('Which GitHub workflows?', KEYS.enter);
    const { exitCode, screen } = await terminal.finished();
    expect(exitCode).toBe(0);
    expect(screen.slice(screen.indexOf('wrote '))).not.toMatch(/.{81}/);
    expect(await repo.json('show')).toMatchObject({
      control: ['cp1'],
      workers: ['w1', 'node2'],
      layers: ['metrics-server'],
      vars: { ansible_user: 'ops' },
    });
    expect(readdirSync(repo.path('.github/workflows'))).toEqual(['cadastre-review.yaml']);
  });
});

describe('use', () => {
  const two = () => workspace({ [FILE]: CLEAN, 'topologies/lab.yaml': CLEAN });

  it('moves a relative link, even one that leads nowhere', async () => {
    const repo = two();
    symlinkSync('gone.yaml', repo.path('topology.yaml'));
    await repo.cadastre('use', 'prod');
    await repo.cadastre('use', 'lab');
    expect(readlinkSync(repo.path('topology.yaml'))).toBe('topologies/lab.yaml');
    expect((await repo.json('show')).name).toBe('lab');
    expect((await repo.cadastre('use', 'prd')).stderr).toContain('Did you mean "prod"?');
    expect((await repo.cadastre('use')).stderr).toContain(
      'Name one: lab or prod. Until then, lab stays active.',
    );
  });

  it('never replaces a real file', async () => {
    const repo = two();
    repo.write({ 'topology.yaml': `${CLEAN}# Mine.\n` });
    expect(await repo.cadastre('use', 'lab')).toMatchObject({ exitCode: 2 });
    expect(readFileSync(repo.path('topology.yaml'), 'utf8')).toContain('# Mine.');
  });
});
