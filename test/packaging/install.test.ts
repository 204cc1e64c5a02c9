import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { packageFile } from '../../core/package-files.ts';
import { asDeclared, createSite } from '../bot/site.ts';
import { play, site, trace, traced } from '../core/converge/site.ts';
import { ACT, isolated } from '../support/act.ts';
import { MANIFEST, startBot } from '../support/bot.ts';
import { fakeGitHub } from '../support/github/index.ts';
import { KUBERNETES, useCluster } from '../support/kubernetes/index.ts';
import { blocksOf } from '../support/manual.ts';
import { CLEAN, edited } from '../support/model.ts';
import { describeWith } from '../support/requirements.ts';
import { Workspace, workspace } from '../support/workspace.ts';

const FILE = 'topologies/prod.yaml';
const INSTALL_MS = 20 * 60_000;

/**
 * npm keeps the developer's own configuration, which names the registry, but not that of a script
 * that started us.
 */
async function npm(cwd: string, ...args: string[]) {
  const env = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?:config_(?:local_)?prefix|package|lifecycle)/.test(name),
  );
  const options = {
    cwd,
    env: { ...Object.fromEntries(env), npm_config_prefer_offline: 'true' },
    extendEnv: false,
  };
  return (await execa('npm', [...args, '--no-audit', '--no-fund'], options)).stdout;
}

/** Commits the work tree, as it is now, to a repository of its own. */
async function copySources(source: Workspace) {
  const { stdout } = await execa(
    'git',
    ['ls-files', '-z', '--cached', '--others', '--exclude-standard'],
    {
      cwd: packageFile(''),
    },
  );
  for (const file of stdout.split('\0').filter((path) => path && existsSync(packageFile(path)))) {
    cpSync(packageFile(file), source.path(file), { verbatimSymlinks: true });
  }
  source.commit();
}

const INSTALLS: Record<string, (source: Workspace, project: string) => Promise<unknown>> = {
  'the packed tarball': async (source, project) => {
    // Installed dependencies that are newer than the lock file are used as they are.
    symlinkSync(packageFile('node_modules'), source.path('node_modules'));
    utimesSync(source.path('package-lock.json'), 0, 0);
    const tarball = source.path(await npm(source.root, 'pack', '--silent'));
    return npm(project, 'install', '--offline', tarball);
  },
  'a Git URL': (source, project) => npm(project, 'install', `git+${pathToFileURL(source.root)}`),
};

function changedRepository() {
  const repo = workspace();
  const artifacts = 'artifacts: [{topology: prod, template: hosts.j2, output: hosts}]';
  repo.commit({
    [FILE]: CLEAN,
    'cadastre.yaml': artifacts,
    'hosts.j2': '{{ worker_nodes | join(",") }}',
    hosts: 'w1,w2',
  });
  repo.write({
    [FILE]: edited(CLEAN, 'exposition:', '  - name: w3\nexposition:'),
    hosts: 'w1,w2,w3',
  });
  return repo;
}

describeWith([...KUBERNETES, 'git', 'npm', 'ansible-playbook'], 'an install', () => {
  const k8s = useCluster();

  describe.each(Object.keys(INSTALLS))('from %s', (way) => {
    let installed: Workspace;
    let project: string;
    const bin = (name: string) => join(project, 'node_modules/.bin', name);

    beforeAll(async () => {
      installed = new Workspace();
      project = installed.path('a café');
      const source = new Workspace();
      try {
        await copySources(source);
        mkdirSync(project);
        writeFileSync(join(project, 'package.json'), '{"name": "site", "type": "module"}');
        await INSTALLS[way](source, project);
      } finally {
        source.remove();
      }
    }, INSTALL_MS);
    afterAll(() => installed.remove());

    it('brings no other package', () => {
      expect(
        readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.')),
      ).toEqual(['cadastre']);
    });

    it('carries the licences of the code that it bundles', () => {
      const notices = readFileSync(
        join(project, 'node_modules/cadastre/dist/THIRD-PARTY-NOTICES.txt'),
        'utf8',
      );
      const sections = notices.split(/^={80}\n/m);
      const sectionOf = (name: string) => sections.find((text) => text.startsWith(`${name}@`));
      const licences = [
        ['yaml', 'LICENSE'],
        ['commander', 'LICENSE'],
        ['probot', 'LICENSE'],
        ['@actions/core', 'LICENSE.md'],
        ['@kubernetes/client-node', 'LICENSE'],
        ['undici', 'lib/web/fetch/LICENSE'],
      ];
      for (const [name, file] of licences) {
        const text = readFileSync(packageFile(`node_modules/${name}/${file}`), 'utf8');
        expect(sectionOf(name), name).toContain(text.trim());
      }
      expect(sectionOf('minijinja-js')).toMatch(/WebAssembly.*END OF TERMS AND CONDITIONS/s);
      expect(sectionOf('esbuild')).toBeUndefined();
    });

    it('scaffolds, and reviews a change with a template in it', async () => {
      const repo = changedRepository();
      expect((await repo.run(bin('cadastre'), ['init'])).stdout).toContain(
        'wrote .cadastre/topology.schema.json',
      );
      const review = await repo.run(bin('cadastre'), ['review', '--base', 'main', '--markdown']);
      expect(review).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('+w1,w2,w3') });
    });

    if (way === 'the packed tarball') {
      describeWith([...ACT, 'sha256sum'], 'under act, with no network', () => {
        it("leads from the README to a reviewed pull request, and runs only the base's copy", async () => {
          const script = packageFile('test/packaging/start-under-act.ts');
          const { damaged, first, tampered } = await isolated(script, bin(''));
          expect(damaged).toBe('');
          expect(first.comments, first.log).toEqual([expect.stringContaining('node2')]);
          expect(first.exitCode).toBe(0);
          expect(tampered.log).not.toContain('The change was run.');
          expect(tampered.comments, tampered.log).toEqual([
            expect.stringMatching(/10\.200\.0\.0\/16.*workers=node1/s),
          ]);
          expect(tampered.exitCode).toBe(1);
        });

        it('carries a shared change through review and staging, and only then to prod', {
          timeout: 900_000,
        }, async () => {
          const seen = await isolated(packageFile('test/packaging/fleet-under-act.ts'), bin(''));
          for (const { exitCode, log } of seen.passing) expect(exitCode, log).toBe(0);
          expect(seen.reviewed).toMatch(/(?=.*`staging`)(?=.*`prod`).*ntp/s);
          expect(seen.awaited).toMatch(/(?=.*staging).*\/cadastre install prod/s);
          expect(seen.refused.log).toContain('prod is installed after staging');
          expect(seen.refused.exitCode).toBe(1);
          expect(seen.applied).toEqual([
            { staging: 'a.example', prod: 'a.example' },
            { staging: 'a.example', prod: 'a.example' },
            { staging: 'b.example', prod: 'a.example' },
            { staging: 'b.example', prod: 'b.example' },
            { staging: 'removed', prod: 'b.example' },
          ]);
          expect(seen.settled).toContain('No install is awaited');
        });
      });
    }

    it('runs a step, after its own playbook has read the markers', async () => {
      const repo = site({ hello: { playbook: play([trace('hello')], 'control') } });
      const { exitCode, stderr } = await repo.run(bin('cadastre'), ['up', '--yes']);
      expect(exitCode, String(stderr)).toBe(0);
      expect(traced(repo)).toEqual(['hello']);
    });

    it('runs the bot, which proposes a drift', async () => {
      const github = await fakeGitHub();
      await asDeclared(k8s);
      const served = await createSite(github, k8s, 'infra');
      github.app.install(['example/infra'], MANIFEST.default_permissions);
      await k8s.addNode('node2');
      const repositories = { 'example/infra': { topologies: { prod: k8s.kubeconfig } } };
      const bot = await startBot(github, {
        config: { repositories },
        program: bin('cadastre-bot'),
      });
      await bot.logged({ msg: 'Pass ended' }).finally(() => bot.stop());
      expect(served.overview()).toEqual(['refresh open undeclared-node:node2']);
    });

    it("compiles and runs the library's example", async () => {
      const misuse =
        "// @ts-expect-error\nexport const wrong: number = (await review('.', { base: 'main' })).verdict;\n";
      writeFileSync(
        join(project, 'example.ts'),
        blocksOf('docs/library.md', 'ts example') + misuse,
      );
      const compiler = packageFile('node_modules/.bin/tsc');
      const compiled = await installed.run(
        compiler,
        ['--strict', '--module', 'nodenext', 'example.ts'],
        {
          cwd: project,
        },
      );
      expect(compiled).toMatchObject({ exitCode: 0, stdout: '' });
      const { stdout, stderr } = await changedRepository().run(process.execPath, [
        join(project, 'example.js'),
      ]);
      expect(stdout, String(stderr)).toMatch(
        /^prod has 4 nodes \(v1:.*^generated\/prod\/inventory\.yaml \d+$.*w3/ms,
      );
    });
  });
});
