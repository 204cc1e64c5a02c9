import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { decodeText, encodeText } from '../../core/yaml/encoding.ts';
import { parseYaml } from '../../core/yaml/parse.ts';
import { Tagged } from '../../core/yaml/value.ts';
import { writeYaml } from '../../core/yaml/write.ts';
import { awkwardValue } from '../support/awkward.ts';

const read = (text: string) => parseYaml(Buffer.from(text));

describe('encodings', () => {
  const text = 'a: é\r\nb: 1';
  it.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-8 with a mark', Buffer.from(`\ufeff${text}`)],
    ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['UTF-16 with no mark', Buffer.from(text, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
    ['Latin-1', Buffer.from(text, 'latin1')],
  ])('reads %s and writes the same bytes back', (_name, bytes) => {
    const decoded = decodeText(bytes);
    expect(decoded.text).toBe(text);
    expect(Buffer.from(encodeText(decoded.text, decoded.encoding))).toEqual(bytes);
  });

  it('accepts a legacy encoding in comments, and not in values', () => {
    expect(parseYaml(Buffer.from('a: b # é', 'latin1')).problems).toEqual([]);
    expect(parseYaml(Buffer.from('a: é', 'latin1')).problems).toMatchObject([{ rule: 'encoding' }]);
  });
});

describe('reading', () => {
  it('merges with own keys first, then earlier sources', () => {
    const { value, locator } = read('a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n');
    expect(value).toMatchObject({ c: { x: 3, y: 1, z: 2 } });
    expect(['x', 'y', 'z'].map((key) => locator.position(['c', key]).line)).toEqual([4, 1, 2]);
  });

  it('binds an alias to the anchor before it, when the name is used again', () => {
    expect(read('a: &n 1\nb: &m [*n]\nc: &n 2\nd: [*m, *n]').value).toMatchObject({ d: [[1], 2] });
  });

  it('keeps a key named __proto__ as data', () => {
    expect(JSON.stringify(read('__proto__: {a: 1}').value)).toBe('{"__proto__":{"a":1}}');
  });

  it.each([
    ['a: 1\n---\nb: 2', 'second YAML document', 3],
    ['a:\n\tb: 1', 'Indent with spaces', 2],
    ['a: *b', 'No anchor', 1],
    ['a: &a [*a]', 'inside its own anchor', 1],
    ['a: 1\nb: {{ c }}', '!jinja', 2],
    ['a: !python/object x', 'means nothing here', 1],
    ['a: 1\n<<<<<<< HEAD\n', 'merge conflict', 2],
    ['a:\n\u00a0 b: 1', 'no-break space', 2],
    ['a: 1\nb: \0\0', 'control character', 2],
  ])('refuses %j', (text, message, line) => {
    const { value, problems, locator } = read(text);
    expect(value).toBeUndefined();
    expect(problems).toMatchObject([{ message: expect.stringContaining(message) }]);
    expect(locator.positionAt(problems[0].offset).line).toBe(line);
  });

  it('never throws, whatever the text', () => {
    const pieces = fc.constantFrom(...'-?:,[]{}#&*!|>\'"%@ \n\ta1'.split(''), '<<: ', '---\n', ': ', '- ', '&a ', '*a');
    const check = (parts: string[]) => {
      const { value, problems } = read(parts.join(''));
      expect(value !== undefined || problems.length > 0).toBe(true);
    };
    fc.assert(fc.property(fc.array(pieces, { maxLength: 20, size: 'max' }), check), { seed: 1, numRuns: 5000 });
  });
});

describe('limits', () => {
  const bomb = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');
  it.each([
    ['5 MB', `# ${'x'.repeat(5 * 1024 * 1024)}`],
    ['64 levels', '['.repeat(100_000)],
    ['64 levels', `${'['.repeat(65)}${']'.repeat(65)}`],
    ['64 levels', `a: &a ${'['.repeat(40)}${']'.repeat(40)}\nb: ${'['.repeat(40)}*a${']'.repeat(40)}`],
    ['100 MB', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(1001)}]`],
    ['a million', `a0: &a0 x\n${bomb}`],
  ])('names the limit of %s', (limit, text) => {
    expect(read(text).problems).toMatchObject([{ rule: 'limit', message: expect.stringContaining(limit) }]);
  });

  it('accepts nesting at the limit', () => {
    expect(read(`${'['.repeat(64)}a${']'.repeat(64)}`).problems).toEqual([]);
  });
});

describe('writing', () => {
  it('reads back the same in YAML 1.1 and 1.2', () => {
    const check = (value: unknown) => {
      const text = writeYaml({ value });
      expect(JSON.stringify(parse(text))).toBe(JSON.stringify({ value }));
      if (!text.includes('"<<"'))
        expect(JSON.stringify(parse(text, { version: '1.1' }))).toBe(JSON.stringify({ value }));
    };
    fc.assert(fc.property(awkwardValue, check), { seed: 2, numRuns: 1000 });
  });

  it('keeps tags', () => {
    const value = { a: [new Tagged('!jinja', '{{ b }}'), new Tagged('!vault', '$ANSIBLE_VAULT;1.1;AES256\n3131\n')] };
    expect(read(writeYaml(value)).value).toEqual(value);
  });
});
