// The fields with which a step says how the repository's own playbooks and scripts are run.
import * as z from 'zod/mini';
import { field, notText, Refusal, refuse, textField } from '../../base/fields/fields.ts';
import { list, named } from '../../base/fields/structures.ts';
import { quote } from '../../base/text.ts';
import { SpeltNumber } from '../../base/yaml/scalars.ts';

const LIMIT_TERM = /^[!&]?\w[\w.-]*(?:\[\d+(?::\d*)?\])?$/;
/** A comma, a space, or a colon that is not in a range such as `[0:2]`. */
const LIMIT_SEPARATOR = /[\s,]+|:(?!\d*\])/;

/** What a step's `env` may not set, and what to do instead. */
const RESERVED_ENVIRONMENT: readonly (readonly [names: RegExp, reason: string])[] = [
  [
    /^(?:KUBECONFIG|TF_WORKSPACE|ANSIBLE_INVENTORY)$|^(?:K8S_AUTH_|KUBE_(?:CONFIG|CTX|HOST)|HELM_KUBE)/,
    'could lead the step to another cluster than the one that the guards check. Remove it.',
  ],
  [
    /^(?:CADASTRE_|EXPECTED_(?:STACK_ID|TARGET_KIND)$)|^ANSIBLE_(?:(?:SSH_)?HOST_KEY_CHECKING|HOST_PATTERN_MISMATCH|INVENTORY_\w*UNPARSED\w*|FORCE_COLOR|NOCOLOR)$/,
    'is set by Cadastre. Remove it.',
  ],
  [/^ANSIBLE_RUN_TAGS$/, 'would not be checked against the tasks. Use the step\'s "tags".'],
  [/^ANSIBLE_CONFIG$/, 'is chosen by Cadastre. Put ansible.cfg beside the playbook, or above it.'],
];

/** A list of one is that one, so that both spellings have the same digest. */
export function oneOrSeveral(
  item: z.ZodMiniType<string>,
): z.ZodMiniType<string | string[] | undefined> {
  return z.pipe(
    list(item),
    z.transform((items: string[]) => (items.length > 1 ? items : items[0])),
  );
}

export function tags(): z.ZodMiniType<string[]> {
  const words = textField({}, (typed) => typed.split(',').map((tag) => tag.trim()));
  return atLeastOne(words, 'names no tag. Name one, or remove the key to run every task.');
}

/** The terms of a host pattern. It has no wildcards, so that a misspelt name can be told. */
export function limit(): z.ZodMiniType<string[]> {
  const terms = textField({}, (typed) => {
    const found = typed.split(LIMIT_SEPARATOR).filter(Boolean);
    const odd = found.find((term) => !LIMIT_TERM.test(term));
    return odd === undefined
      ? found
      : new Refusal(`cannot hold ${quote(odd)}. Name groups and nodes, as in "workers:!node1".`);
  });
  return atLeastOne(terms, 'names no host. Name a group or a node, or remove the key.');
}

export function environment(): z.ZodMiniType<Record<string, string>> {
  // No refusal quotes a text, which may be a secret.
  const value = field({ type: ['string', 'number'] }, (typed) => {
    if (typed instanceof SpeltNumber) return typed.source;
    if (typeof typed === 'boolean') return notText(typed);
    if (typeof typed === 'object' || String(typed).includes('\0')) {
      return new Refusal('must be plain text. Export a secret, or put it in "vars" with !vault.');
    }
    return String(typed);
  });
  return named(checkEnvironmentName, value, '');
}

function checkEnvironmentName(name: string): Refusal | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name)) {
    return new Refusal('is not a valid name. Write "NAME: value", with letters, digits and "_".');
  }
  const [, reason] = RESERVED_ENVIRONMENT.find(([names]) => names.test(name)) ?? [];
  return reason === undefined ? undefined : new Refusal(reason, 'reserved-name');
}

/** An empty selection could mean everything or nothing, so it is refused. */
function atLeastOne(item: z.ZodMiniType<string[]>, problem: string): z.ZodMiniType<string[]> {
  const flattened = z.transform((items: string[][], payload) => {
    const words = [...new Set(items.flat().filter(Boolean))];
    if (words.length === 0) refuse(payload, new Refusal(problem));
    return words;
  });
  return z.pipe(list(item), flattened);
}
