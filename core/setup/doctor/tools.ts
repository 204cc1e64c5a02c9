import { CadastreError } from '../../base/errors.ts';
import { type OutputStream, type ProcessOptions, runProcess } from '../../base/process/run.ts';
import { makerOf } from '../../converge/body.ts';
import type { Target } from '../../converge/target.ts';
import { OLDEST_ANSIBLE, OLDEST_HELM } from '../../model/steps/installer.ts';
import { builtInBootstrap } from '../../model/steps/work.ts';
import { cniTraits } from '../../model/topology/cni.ts';
import { INSTALL_ON_OLD_PYTHON, OLDEST_PYTHON } from '../../systems/ansible/python.ts';
import { type Check, fine, skipped, trouble } from './check.ts';

interface Tool {
  readonly name: string;
  readonly args: readonly string[];
  /** The oldest release that works, as `MAJOR.MINOR`. */
  readonly oldest?: (target: Target | undefined) => string;
  readonly purpose: string;
  readonly install: string;
  readonly isNeeded: (target: Target) => boolean;
}

export type Surroundings = Pick<ProcessOptions, 'cwd' | 'env' | 'signal'>;

const TIMEOUT_MS = 60_000;

/** The one with which pipx would install Ansible. */
const PYTHON = { name: 'python3', args: ['--version'], install: 'Install Python.' };

const TOOLS: readonly Tool[] = [
  {
    name: 'git',
    args: ['--version'],
    oldest: () => '2.38',
    purpose: 'review',
    install: "Install git from your system's packages.",
    isNeeded: () => true,
  },
  {
    name: 'ansible-playbook',
    args: ['--version'],
    oldest: (target) => (target && builtInBootstrap(target.steps) ? OLDEST_ANSIBLE : '2.16'),
    purpose: '"up" and "adopt"',
    install: 'Run "pipx install --force ansible-core".',
    isNeeded: ({ steps }) => steps.some(({ tofu }) => !tofu),
  },
  {
    name: 'ssh',
    args: ['-V'],
    purpose: 'reaching the nodes',
    install: "Install OpenSSH's client from your system's packages.",
    isNeeded: ({ steps }) => steps.some(({ kind }) => kind !== 'layer'),
  },
  {
    name: 'helm',
    args: ['version', '--short'],
    oldest: () => OLDEST_HELM,
    purpose: 'Cilium and the layers',
    install: 'Install it from https://helm.sh.',
    isNeeded: (target) =>
      target.steps.some((step) => makerOf(step, target.root).kind === 'layer') ||
      (builtInBootstrap(target.steps) !== undefined &&
        cniTraits(target.topology.network.cni).uses_helm),
  },
  {
    name: 'limactl',
    args: ['--version'],
    oldest: () => '2.0',
    purpose: 'terrain local and --bench',
    install: 'Install it from https://lima-vm.io.',
    isNeeded: ({ steps, root }) => steps.some((step) => makerOf(step, root).kind === 'vms'),
  },
  {
    name: 'tofu',
    args: ['version'],
    purpose: 'OpenTofu steps',
    install: 'Install it from https://opentofu.org.',
    isNeeded: ({ steps }) => steps.some(({ tofu }) => tofu),
  },
];

/**
 * Checks each program that Cadastre runs, and its version. With no target, only git is required.
 */
export async function checkTools(
  target: Target | undefined,
  surroundings: Surroundings,
): Promise<Check[]> {
  const python = versionIn(await askVersion(PYTHON, surroundings));
  const tools = TOOLS.map((tool) =>
    tool.name === 'ansible-playbook' && isOlder(python, OLDEST_PYTHON)
      ? { ...tool, install: INSTALL_ON_OLD_PYTHON }
      : tool,
  );
  return Promise.all(
    tools.map(async (tool) => checkOf(tool, await askVersion(tool, surroundings), target)),
  );
}

function versionIn(answer: Answer | undefined): string | undefined {
  return /\d+\.\d+(?:\.\d+)?/.exec(answer?.output ?? '')?.[0];
}

function isOlder(version: string | undefined, oldest: string | undefined): boolean {
  return !!version && !!oldest && version.localeCompare(oldest, 'en', { numeric: true }) < 0;
}

function checkOf(tool: Tool, answer: Answer | undefined, target: Target | undefined): Check {
  const { name, purpose, install } = tool;
  const needed = target ? tool.isNeeded(target) : name === 'git';
  const oldest = tool.oldest?.(target);
  if (!answer) {
    if (!needed) return skipped(name, `Not installed. It is for ${purpose}.`);
    return trouble(name, needed, `Not installed, and needed for ${purpose}.`, install);
  }
  const version = versionIn(answer);
  if (!answer.ran) {
    const cause = causeIn(answer.output);
    const refusesRoot = /\broot user\b/.test(cause);
    if (refusesRoot && target && !needed) {
      return skipped(name, `It does not run as root. It is for ${purpose}.`);
    }
    const fix = refusesRoot ? 'Run Cadastre as a user other than root.' : install;
    return trouble(name, needed, `It does not run: ${cause}`, fix);
  }
  if (isOlder(version, oldest)) {
    return trouble(
      name,
      needed,
      `${version} is too old for ${purpose}: it takes ${oldest} or later.`,
      install,
    );
  }
  return fine(name, version ?? 'Installed.');
}

/** Go gives the cause before its stack trace, and Python after. */
function causeIn(output: string): string {
  return (
    /^panic: (.*)/m.exec(output)?.[1] ??
    (output.split('\n').at(-1) || 'it fails, and says nothing.')
  );
}

interface Answer {
  readonly ran: boolean;
  readonly output: string;
}

/** Undefined where the program is not there. */
async function askVersion(
  { name, args, install }: Pick<Tool, 'name' | 'args' | 'install'>,
  { cwd, env, signal }: Surroundings,
): Promise<Answer | undefined> {
  const lines: Record<OutputStream, string[]> = { stdout: [], stderr: [], channel: [] };
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const exitCode = await runProcess({ name, remedy: install }, args, {
      cwd,
      env,
      signal: AbortSignal.any(signal ? [signal, timeout] : [timeout]),
      onLine: (line, source) => lines[source].push(line),
    });
    return { ran: exitCode === 0, output: [...lines.stdout, ...lines.stderr].join('\n').trim() };
  } catch (error) {
    if (timeout.aborted) return { ran: false, output: 'it gives no answer.' };
    if (error instanceof CadastreError) return undefined;
    throw error;
  }
}
