import { CadastreError } from '../core/base/errors.ts';
import { listOf, printable, quote } from '../core/base/text.ts';
import { Kubeconfigs } from '../core/converge/kubeconfigs.ts';
import type { NodePlan } from '../core/converge/nodes/plan.ts';
import { nodePlanLines } from '../core/converge/nodes/wording.ts';
import type { DownRequest, UpRequest } from '../core/converge/plan.ts';
import { previewNodes } from '../core/converge/preview.ts';
import type { Target } from '../core/converge/target.ts';
import type { Step } from '../core/model/steps/step.ts';
import { namesOf } from '../core/model/topology/nodes.ts';
import { showImpactOfUp } from './impact.ts';
import { readOnly } from './interrupt.ts';
import { showNotices } from './progress.ts';
import { askText, requireConsent } from './prompt.ts';
import type { Shell } from './shell.ts';

export interface ConsentOptions {
  readonly yes?: boolean;
  readonly confirm?: string;
  readonly kubeconfig?: string;
}

/** What a person is asked to agree to. */
export interface Proposal {
  /** Shown under the target, each as a label and its text. */
  readonly details: readonly (readonly [label: string, text: string])[];
  /** Left out where the run changes nothing, so that nobody is asked. */
  readonly question?: Question;
}

interface Question {
  /** Such as `Take prod down?`. */
  readonly text: string;
  /** Such as `take it down`. */
  readonly deed: string;
  /** Where `--yes` is not enough without the name. On prod, a person always types it. */
  readonly needsName?: 'on prod' | 'always';
  /** Shows what would happen. That takes time, so it is done only for someone who will be asked. */
  readonly forecast?: () => Promise<void>;
}

const LABEL_WIDTH = 13;

/** Shows the target, and refuses unless a person or a flag agrees. */
export async function obtainConsent(
  shell: Shell,
  target: Target,
  { details, question }: Proposal,
  { yes, confirm, kubeconfig }: ConsentOptions,
): Promise<void> {
  const { name, target_kind } = target.topology;
  const lines = [...describeTarget(shell, target, kubeconfig), ...details].map(
    ([label, text]) => `${`${label}:`.padEnd(LABEL_WIDTH)}${text}`,
  );
  shell.note(printable(lines.join('\n')));
  if (confirm !== undefined) requireName(name, confirm);
  if (!question) return;

  const { text, needsName, forecast } = question;
  if (!yes && shell.interactive) await forecast?.();
  const isTyped = needsName === 'always' || (target_kind === 'prod' && (needsName || !yes));
  if (isTyped && confirm === undefined) await askName(shell, name, question);
  else await requireConsent(shell, text, yes);
}

export function upProposal(
  shell: Shell,
  target: Target,
  request: UpRequest,
  steps: readonly Step[],
  { kubeconfig }: ConsentOptions,
): Proposal {
  const { limit, missing, check } = request;
  const question: Question = {
    text: `Bring ${target.topology.name} up?`,
    deed: 'bring it up',
    async forecast() {
      const plan = steps.some(({ kind }) => kind === 'bootstrap')
        ? await showNodePlan(shell, target, request, kubeconfig)
        : { actions: [] };
      await showImpactOfUp(shell, target, request, plan, kubeconfig);
    },
  };
  return {
    details: [
      ...(limit ? [['Limited to', listOf(limit)] as const] : []),
      ['To run', `${stepList(steps)}${missing ? ', where missing' : ''}`],
    ],
    question: check ? undefined : question,
  };
}

export function downProposal(
  { topology }: Target,
  { wipeDisks, check }: DownRequest,
  steps: readonly Step[],
): Proposal {
  const question: Question = {
    text: `Take ${topology.name} down?`,
    deed: 'take it down',
    needsName: 'on prod',
  };
  return {
    details: [
      ['To undo', stepList(steps)],
      ...(wipeDisks ? [['To erase', 'every declared data disk'] as const] : []),
    ],
    question: check ? undefined : question,
  };
}

function stepList(steps: readonly Step[]): string {
  return namesOf(steps).join(', ') || 'nothing';
}

async function showNodePlan(
  shell: Shell,
  target: Target,
  request: UpRequest,
  kubeconfig: string | undefined,
): Promise<NodePlan> {
  shell.note('Asking the hosts what would change...');
  const plan = await readOnly(shell, (signal) =>
    previewNodes(target, request, {
      env: shell.env,
      kubeconfig,
      signal,
      onEvent: showNotices(shell),
    }),
  );
  shell.note(printable(nodePlanLines(plan).join('\n')));
  return plan;
}

async function askName(shell: Shell, name: string, { deed, needsName }: Question): Promise<void> {
  const flags = needsName ? `--confirm ${name} --yes` : '--yes';
  if (!shell.interactive) {
    const reason =
      needsName === 'always' ? `This cannot be undone on ${name}` : `${name} is a prod target`;
    throw new CadastreError(
      `${reason}, and nobody is here to type its name.`,
      `Pass ${flags} to ${deed}.`,
    );
  }
  requireName(name, await askText(shell, `Type ${name} to ${deed}:`, flags));
}

function requireName(name: string, typed: string): void {
  if (typed.trim() !== name) {
    throw new CadastreError(`${quote(typed)} is not ${name}.`, 'Nothing was changed.');
  }
}

function describeTarget(
  shell: Shell,
  target: Target,
  kubeconfig: string | undefined,
): Proposal['details'] {
  const { name, target_kind, catalog, nodes } = target.topology;
  const { path, exists } = new Kubeconfigs(target, kubeconfig, shell.env).choice;
  const hosts = nodes.map(({ name, ansible_host, retire, maintenance }) =>
    [
      name,
      ansible_host && `(${ansible_host})`,
      retire && '[retiring]',
      maintenance && '[in maintenance]',
    ]
      .filter(Boolean)
      .join(' '),
  );
  return [
    ['Target', `${name} (${target_kind}, terrain ${catalog.terrain})`],
    ['Nodes', listOf(hosts)],
    ['Kubeconfig', exists ? path : 'none yet'],
  ];
}
