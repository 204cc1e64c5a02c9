// Credentials that can be told by their form, wherever they stand. Every repetition is bounded or
// cannot overlap, because the text may come from a pull request.
import { isSecretName } from './secret-names.ts';

export const MASK = '********';

/** Where in a text a secret is. */
export type Span = readonly [start: number, end: number];

interface Form {
  /** Its group `secret` is what is hidden. */
  readonly pattern: RegExp;
  /** What every match has. It spares a slow pattern the texts that lack it. */
  readonly needs?: RegExp;
  readonly holds?: (groups: Readonly<Record<string, string>>) => boolean;
}

const TOKENS = [
  /(?:gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt|cbt)-|AGE-SECRET-KEY-)[\w.-]{15,}\w/,
  /(?:xox[abeprs]-|xapp-\d-|dckr_pat_|hv[sbr]\.|tskey-|do[opr]_v1_|glsa_|glc_)[\w-]{16,}/,
  /(?:[sr]k_(?:live|test)_|sk-(?:ant|proj)-|shp(?:at|ss)_|lin_api_|pypi-AgE)[\w-]{16,}/,
  /(?:npm_|hf_|sk-)[A-Za-z0-9]{30,}/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /AIza[\w-]{35}/,
  /SG\.[\w-]{16,}\.[\w-]{16,}/,
  /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/,
  /K10[0-9a-f]{64}::\w+:\w+/,
  // A CephX key.
  /AQ[A-D][A-Za-z0-9+/]{35}==/,
];
const EXPRESSION = String.raw`\{\{[^{}\n]{0,200}\}\}`;
// A quote ends a URL only where JSON would go on, and so does the next URL of a list.
const IN_PASSWORD = String.raw`(?:${EXPRESSION}|(?!://|"[,:}\]]|\\n|${EXPRESSION})\S)`;

const FORMS: readonly Form[] = [
  {
    pattern: form(String.raw`(?<![\w-])(?<secret>${TOKENS.map(({ source }) => source).join('|')})`),
  },
  {
    pattern: form(
      String.raw`://(?<user>(?:${EXPRESSION}|[^\s/:"[{]){0,200}):(?<secret>${IN_PASSWORD}{1,500})@(?!sha\d+:)`,
    ),
    // In `https://registry.example:5000/@scope`, what follows the colon is a port.
    holds: ({ user = '', secret = '' }) =>
      !(/^(?:localhost|[\w-]+(?:\.[\w-]+)+)$/.test(user) && /^\d{1,5}[/?,]/.test(secret)),
  },
  // A token in the place of a URL's user.
  { pattern: /https?:\/\/(?<secret>[\w~+=%-]{16,500})(?::(?:x-oauth-basic)?)?@/dg },
  // A connection string with no scheme.
  {
    needs: /@/,
    pattern: /(?<![^\s"'=])[\w.-]{1,64}:(?<secret>[^\s/]\S{0,200})@(?:tcp\(|[\w.-]+:\d{2,5}\b)/dg,
  },
  {
    pattern:
      /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)*(?<secret>(?:(?!-----END |\n@@ )[^"])+)/dg,
  },
  {
    pattern: /(?<secret>LS0tLS1CRUdJTi[A-Za-z0-9+/]{20,}=*)/dg,
    holds: ({ secret = '' }) => Buffer.from(secret.slice(0, 80), 'base64').includes('PRIVATE KEY'),
  },
  { pattern: /\bBearer (?<secret>[\w.~+/-]{16,}=*)/dg },
  {
    pattern: /(?:\bBasic |\bauth\\?["']? ?[:=] ?\\?["']?)(?<secret>[A-Za-z0-9+/]{8,}=*)/dg,
    holds: ({ secret = '' }) => /^[!-~]+:[ -~]+$/.test(Buffer.from(secret, 'base64').toString()),
  },
  {
    pattern:
      /\/\/(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks|[\w.-]{1,80}\.office\.com\/webhookb2)\/(?<secret>[\w/@-]+)/dg,
  },
  { pattern: /(?<secret>\$(?:2[aby]|[156y]|apr1|argon2id?)\$[\w$./+=,]{20,})/dg },
  { pattern: /[?&](?:sig|X-Amz-Signature)=(?<secret>[\w%+/=-]{16,})/dg },
  { pattern: /\bcurl\b[^\n]{0,200}? (?:-u|--user) ["']?[^\s:]{1,64}:(?<secret>[^\s"']+)/dg },
  ...[
    /(?<![\w.-])(?<name>[\w.-]{2,100})=(?<secret>(?:(?!\\n)[^\s"'&;])+)/dg,
    /(?<![\w.-])(?<name>[\w.-]{2,100})(?:\\?["']: ?| ?= ?)(?<quote>\\?["'])(?<secret>(?:(?!\k<quote>)(?:\\.|[^\\\n])){1,4000})\k<quote>/dg,
    /(?<![\w-])--(?<name>[\w-]{0,30}(?:password|token|-key|-secret)) (?<secret>[^\s"'-][^\s"']{5,})/dg,
  ].map(
    (pattern): Form => ({
      pattern,
      needs: /[="']|--/,
      holds: ({ name = '' }) => isSecretName(name),
    }),
  ),
];

/** What stands for a secret that is kept elsewhere, or for none. */
const PLACEHOLDER =
  /^(?:\{\{[^{}]*\}\}$|\{\{$|\$\{|\$\(|\$[A-Z_]+$|<[\w -]+>$|\*+$|\\$|(?:true|false|null)$)/i;

/** The credentials in a text. They may overlap. */
export function credentialSpans(text: string): Span[] {
  if (text.length < 8 || !/[a-z]/i.test(text)) return [];
  // A report has tens of thousands of short texts, so nothing is allocated for each form.
  const spans: Span[] = [];
  for (const each of FORMS) addSpans(spans, text, each);
  return spans;
}

function addSpans(spans: Span[], text: string, { pattern, needs, holds }: Form): void {
  if (needs && !needs.test(text)) return;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { groups = {}, indices } = match;
    const span = indices?.groups?.secret;
    if (!span || PLACEHOLDER.test(groups.secret ?? '')) continue;
    if (holds?.(groups) ?? true) spans.push(span);
    // A harmless value can hold a secret, as in `url=https://host/?token=…`.
    else pattern.lastIndex = Math.max(span[0], match.index + 1);
  }
}

/** Hides what has the form of a credential. It needs to know no secret. */
export function maskCredentials(text: string): string {
  return maskSpans(text, credentialSpans(text));
}

/** Every line stays a line, with its indentation and its sign in a diff. */
export function maskSpans(text: string, spans: readonly Span[]): string {
  if (spans.length === 0) return text;
  const merged: [number, number][] = [];
  for (const [start, end] of spans.toSorted(([left], [right]) => left - right)) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  let result = '';
  let shown = 0;
  for (const [start, end] of merged) {
    const [, ...more] = text.slice(start, end).split('\n');
    const lines = more.map((line) => line.replace(/^([-+]?\s*)(.*)/s, maskAfterIndent));
    result += text.slice(shown, start) + [MASK, ...lines].join('\n');
    shown = end;
  }
  return result + text.slice(shown);
}

function maskAfterIndent(_line: string, indent: string, rest: string): string {
  return rest ? indent + MASK : indent;
}

function form(source: string): RegExp {
  return new RegExp(source, 'dg');
}
