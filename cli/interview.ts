import type { Answers } from '../core/scaffold/new-topology.ts';
import { nameProblem } from '../core/scaffold/scaffold.ts';
import { parseAddress } from '../core/topology/addresses.ts';
import { askChoice, askText } from './prompt.ts';
import type { Shell } from './shell.ts';

type Named = Answers & { readonly name: string };

const TERRAINS = [
  { value: 'baremetal', label: 'On my own machines' },
  { value: 'cloud', label: 'On cloud VMs' },
  { value: 'local', label: 'On Lima VMs, on this computer' },
] as const;
const PROFILES = [
  { value: 'base', label: 'Kubernetes alone' },
  { value: 'metrics', label: '+ metrics-server' },
  { value: 'store', label: '+ volumes' },
  { value: 'obs', label: '+ monitoring' },
  { value: 'dataops', label: '+ a registry and data tools' },
] as const;

/** What is given, with a default for all the rest. */
export function withDefaults(given: Partial<Named>): Named {
  const { terrain = 'baremetal', profile = 'base', storage = 'local-path', control = [], worker = [] } = given;
  return {
    ...given,
    name: given.name ?? (terrain === 'local' ? 'dev' : 'prod'),
    terrain,
    profile,
    storage,
    control,
    worker,
  };
}

/** Asks for what a first topology needs and the flags have not given. */
export async function interview(shell: Shell, given: Partial<Named>): Promise<Named> {
  const terrain = given.terrain ?? (await askChoice(shell, 'Where will the cluster run?', '--terrain', TERRAINS));
  const { name: fallback } = withDefaults({ terrain });
  const name = given.name ?? (await askText(shell, 'What is its name?', 'a name', { fallback, check: nameProblem }));
  const profile = given.profile ?? (await askChoice(shell, 'What should it have?', '--profile', PROFILES));
  const machines = terrain === 'local' ? {} : await askForMachines(shell, given);
  return withDefaults({ ...given, ...machines, name, terrain, profile });
}

async function askForMachines(shell: Shell, given: Partial<Named>): Promise<Partial<Answers>> {
  const ask = async (question: string, flag: string, check?: (text: string) => string | undefined): Promise<string> =>
    (await askText(shell, question, flag, { fallback: '', check })).trim();
  const hosts = async (question: string, flag: string): Promise<string[]> =>
    (await ask(question, flag)).split(/[\s,]+/).filter(Boolean);

  const control =
    given.control ?? (await hosts('Control nodes, as addresses or NAME=ADDRESS (Enter: later)', '--control'));
  if (control.length === 0) return {};
  const worker = given.worker ?? (await hosts('Workers (Enter: the control nodes do the work)', '--worker'));
  const needsVip = control.length > 1 && given.vip === undefined;
  const vip = needsVip
    ? await ask('A free address for the API server (Enter: later)', '--vip', addressProblem)
    : given.vip;
  const user = given.user ?? (await ask('The SSH user (Enter: as SSH is set up)', '--user'));
  return { control, worker, vip: vip || undefined, user: user || undefined };
}

function addressProblem(text: string): string | undefined {
  return text.trim() === '' || parseAddress(text.trim()) !== undefined ? undefined : 'Give an IP address.';
}
