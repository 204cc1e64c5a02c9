import { foldLineEnds } from '../text.ts';
import { Converter } from './convert.ts';
import { decodeText } from './encoding.ts';
import { FileLocator } from './locator.ts';
import { LIMITS, UnreadableYaml, type YamlProblem } from './problem.ts';
import { type ListLimit, parseSyntax } from './syntax.ts';

export interface YamlDocument {
  /**
   * Plain data, `Tagged` strings and `SpeltNumber`s; null for an empty file, undefined for an
   * unreadable one.
   */
  readonly value: unknown;
  readonly problems: readonly YamlProblem[];
  readonly locator: FileLocator;
}

const TOO_LARGE =
  "The file is over the limit of 5 MB. Split it, or move bulky variables to Ansible's own files.";

/** Reads a YAML file however it was saved, within the limits. It never throws on bad input. */
export function parseYaml(bytes: Uint8Array, listLimit?: ListLimit): YamlDocument {
  if (bytes.length > LIMITS.bytes) {
    return unreadable('', { rule: 'limit', offset: 0, message: TOO_LARGE });
  }
  const { text: saved, encoding } = decodeText(bytes);
  // YAML counts a lone carriage return as a line break, and the library does not.
  const text = foldLineEnds(saved);
  try {
    checkCharacters(text);
    const root = parseSyntax(text, listLimit);
    const converter = new Converter(encoding.charset === 'latin1');
    const value = converter.convert(root);
    return {
      value,
      problems: converter.problems,
      locator: new FileLocator(text, root, converter.aliasTargets),
    };
  } catch (error) {
    if (error instanceof UnreadableYaml) return unreadable(text, error.problem);
    throw error;
  }
}

function checkCharacters(text: string): void {
  const control = text.search(/[^\t\n -~\u0080-\uffff]/);
  if (control >= 0) {
    const message =
      'There is a control character here. Remove it, and save the file as UTF-8 text.';
    throw new UnreadableYaml('encoding', control, message);
  }
  const conflict = text.search(/^<{7} /m);
  if (conflict >= 0) {
    throw new UnreadableYaml('yaml-syntax', conflict, 'A merge conflict is left here. Resolve it.');
  }
  const hardSpace = text.includes('\u00a0') ? text.search(/^[ -]*(?:\w+:)?\u00a0/m) : -1;
  if (hardSpace >= 0) {
    const message =
      'This line has a no-break space, as text pasted from a web page does. Type plain spaces.';
    throw new UnreadableYaml('yaml-syntax', hardSpace, message);
  }
}

function unreadable(text: string, problem: YamlProblem): YamlDocument {
  return { value: undefined, problems: [problem], locator: new FileLocator(text) };
}
