// What steers pods to a node or away from it: `labels` and `taints`.
import * as z from 'zod/mini';
import { Refusal, refuse, textField } from '../../base/fields/fields.ts';
import { list, named } from '../../base/fields/structures.ts';
import { quote, suggest } from '../../base/text.ts';
import { CONTROL_KEY, NO_BALANCERS, OWN_PREFIX, ROLE_LABELS } from './marks.ts';
import { formatTaint, parseTaint, TAINT_EFFECTS, taintId } from './taints.ts';

const NAME = /^[a-z\d](?:[\w.-]{0,61}[a-z\d])?$/i;
const PREFIX = /^(?=.{1,253}$)[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*$/;
const NAME_RULE =
  'at most 63 letters, digits, hyphens, underscores and dots, with a letter or a digit at each end';

const OF_ROLES = [CONTROL_KEY, NO_BALANCERS, ...Object.values(ROLE_LABELS)];
const OF_THE_KUBELET = /^(?:beta\.)?kubernetes\.io\/(?:hostname|os|arch)$/;
const OF_CONDITIONS = /^node\.(?:cloudprovider\.)?kubernetes\.io\//;

/** Whether a label is Kubernetes' own or follows from the roles, so that it cannot be declared. */
export function isReservedLabel(key: string): boolean {
  return OF_ROLES.includes(key) || OF_THE_KUBELET.test(key);
}

/** Whether a taint is Kubernetes' or Cadastre's own, so that it cannot be declared. */
export function isReservedTaint(key: string): boolean {
  return key === CONTROL_KEY || OF_CONDITIONS.test(key) || key.startsWith(OWN_PREFIX);
}

function isKey(key: string): boolean {
  const slash = key.indexOf('/');
  return NAME.test(key.slice(slash + 1)) && (slash < 0 || PREFIX.test(key.slice(0, slash)));
}

function checkLabelKey(key: string): Refusal | undefined {
  if (!isKey(key)) {
    return new Refusal(
      `is not a label's key. Use ${NAME_RULE}, after an optional prefix such as example.com/.`,
    );
  }
  if (!isReservedLabel(key)) return undefined;
  const owner = OF_THE_KUBELET.test(key) ? 'the kubelet sets' : "follows from the node's roles";
  return new Refusal(`is a label that ${owner}. Remove it.`, 'reserved-name');
}

function readLabelValue(value: string): string | Refusal {
  if (value === '' || NAME.test(value)) return value;
  return new Refusal(`cannot be ${quote(value)}. Use ${NAME_RULE}.`);
}

function readTaint(text: string): string | Refusal {
  const typed = parseTaint(text);
  const { key, value } = typed;
  const problem = `cannot be ${quote(text)}.`;
  if (!typed.effect) return new Refusal(`${problem} Add an effect, as in ${text}:NoSchedule.`);
  const effect = TAINT_EFFECTS.find((name) => name.toLowerCase() === typed.effect.toLowerCase());
  if (!effect) return new Refusal(`${problem} ${suggest(typed.effect, TAINT_EFFECTS)}`);
  if (!isKey(key) || (value !== undefined && !NAME.test(value))) {
    return new Refusal(`${problem} For its key and for its value, use ${NAME_RULE}.`);
  }
  if (isReservedTaint(key)) {
    const remedy = "Kubernetes or the node's roles decide that taint. Remove it.";
    return new Refusal(`${problem} ${remedy}`, 'reserved-name');
  }
  return formatTaint({ key, value, effect });
}

function withoutRepeats(taints: string[], payload: z.core.ParsePayload): string[] {
  const byId = new Map<string, string>();
  for (const taint of taints) {
    const id = taintId(parseTaint(taint));
    const earlier = byId.get(id) ?? taint;
    if (earlier !== taint) {
      const problem = `has both ${earlier} and ${taint}, which share their key and effect.`;
      refuse(payload, new Refusal(`${problem} Remove one.`));
    }
    byId.set(id, taint);
  }
  return [...byId.values()].sort();
}

export const labels: z.ZodMiniType<Record<string, string>> = named(
  checkLabelKey,
  textField({}, readLabelValue),
  '',
);

export const taints: z.ZodMiniType<string[]> = z.pipe(
  list(textField({ examples: ['dedicated=gpu:NoSchedule'] }, readTaint)),
  z.transform(withoutRepeats),
);
