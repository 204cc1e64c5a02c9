import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { isError } from '../core/base/findings/finding.ts';
import { readConfig } from '../core/model/config/read.ts';
import { packageFile } from '../core/package-files.ts';
import { CLEAN, readTopology } from './support/model.ts';
import { workspace } from './support/workspace.ts';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(packageFile('docs')).map((file) => `docs/${file}`),
]
  .filter((page) => page.endsWith('.md'))
  .map((page) => ({ page, text: readFileSync(packageFile(page), 'utf8') }));

/** The fenced blocks whose opening line is, say, "```yaml topology". */
function blocks(label: string) {
  const fence = new RegExp(`^\`\`\`${label}\\n([\\s\\S]*?)^\`\`\`$`, 'gm');
  const found = pages.flatMap(({ page, text }) =>
    [...text.matchAll(fence)].map(([, code]) => ({ page, code })),
  );
  if (found.length === 0) throw new Error(`The manual has no block labelled "${label}".`);
  return found;
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page: string) {
  const prose = readFileSync(packageFile(page), 'utf8').replace(/^```[\s\S]*?^```$/gm, '');
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

describe('the troubleshooting page', () => {
  const sourceLines = ['core', 'cli', 'action', 'bot', 'ansible']
    .flatMap((folder) =>
      readdirSync(packageFile(folder), { recursive: true, encoding: 'utf8' }).map((file) =>
        join(folder, file),
      ),
    )
    .filter((file) => /\.(ts|js|py|yaml)$/.test(file))
    .flatMap((file) => readFileSync(packageFile(file), 'utf8').split('\n'))
    .filter((line) => !/^\s*(\/\/|\/?\*|#)/.test(line));
  const rows = readFileSync(packageFile('docs/troubleshooting.md'), 'utf8')
    .split('\n')
    .filter((line) => /^\| (?!Message|---)/.test(line));

  /** A "…" stands for what the program fills in. The rest must be on one line of code. */
  function isInSource(message: string) {
    const parts = message
      .split('…')
      .map((part) => part.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&'));
    const pattern = new RegExp(parts.filter(Boolean).join('.+'));
    return sourceLines.some((line) => pattern.test(line));
  }

  it('gives a message, a cause and a remedy in every row', () => {
    expect(rows.length).toBeGreaterThan(50);
    expect(rows.filter((row) => !/^\| `[^`]+` \| [^|]+ \| [^|]+ \|$/.test(row))).toEqual([]);
  });

  it('quotes only messages that stand in the source', () => {
    const messages = rows.map((row) => row.split('`')[1]);
    expect(messages.filter((message) => !isInSource(message))).toEqual([]);
  });

  it('would notice a reworded message', () => {
    expect(isInSource('Port … of … is in use.')).toBe(true);
    expect(isInSource('Port … of … is occupied.')).toBe(false);
  });
});

describe('the manual', () => {
  it.each(pages)('$page links only to what exists', ({ page, text }) => {
    const targets = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)|src="([^"]+)"/g)].map(
      ([, link, image]) => link ?? image,
    );
    expect(
      targets.filter((target) => !existsSync(packageFile(join(dirname(page), target)))),
    ).toEqual([]);
  });

  it.each(pages)('$page links only to headings that exist', ({ page, text }) => {
    const broken = [...text.matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)].filter(
      ([, file, anchor]) => !anchorsOf(file ? join(dirname(page), file) : page).includes(anchor),
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  it('names only source paths that exist', () => {
    const paths = pages.flatMap(
      ({ text }) =>
        text.match(
          /(?<=[` ])(?:action|ansible|bench|bot|cli|core|schema|scripts|templates|test)\/[\w./-]*/g,
        ) ?? [],
    );
    expect(paths.length).toBeGreaterThan(20);
    expect(paths.filter((path) => !existsSync(packageFile(path)))).toEqual([]);
  });

  it('lists every page once in the README', () => {
    const [readme, ...others] = pages;
    const listed = [...readme.text.matchAll(/^\| \[.*?\]\((.*?)\)/gm)].map(([, page]) => page);
    expect(listed.sort()).toEqual(others.map(({ page }) => page).sort());
  });

  it.each(blocks('yaml topology'))('$page has a valid topology', ({ code }) => {
    expect(readTopology(code).findings.filter(isError)).toEqual([]);
  });

  it.each(blocks('yaml cadastre'))('$page has a valid cadastre.yaml', ({ code }) => {
    expect(readConfig(Buffer.from(code)).findings).toEqual([]);
  });

  it('has a template that renders', async () => {
    const config =
      blocks('yaml cadastre').find(({ code }) => code.includes('hosts.ini.j2'))?.code ?? '';
    const repo = workspace({
      'topologies/prod.yaml': CLEAN,
      'cadastre.yaml': config,
      'hosts.ini.j2': blocks('jinja')[0].code,
    });
    await repo.cadastre('generate');
    expect(repo.read('bootstrap/hosts.ini')).toContain(
      '[workers]\nw1 ansible_host=192.0.2.11 ansible_user=debian\nw2 ',
    );
  });

  it('names only commands and options that exist', async () => {
    const repo = workspace();
    const used = new Map<string, Set<string>>();
    for (const [, command, rest] of pages.flatMap(({ text }) => [
      ...text.matchAll(/(?:^|`)cadastre ([a-z]+)([^`#|\n]*)/gm),
    ])) {
      const name = [
        command,
        ...(command === 'drifts' ? [/^ (add|close|show)\b/.exec(rest)?.[1] ?? 'list'] : []),
      ].join(' ');
      used.set(
        name,
        new Set([...(used.get(name) ?? []), ...(rest.match(/(?<= )--[a-z-]+/g) ?? [])]),
      );
    }
    expect(used.size).toBeGreaterThan(10);
    for (const [command, options] of used) {
      const { stdout } = await repo.cadastre(...command.split(' '), '--help');
      expect(stdout).toContain(`Usage: cadastre ${command}`);
      expect(
        [...options].filter((option) => !String(stdout).includes(option)),
        command,
      ).toEqual([]);
    }
  });
});
