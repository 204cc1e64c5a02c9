import { K0S } from './built-in/k0s.ts';
import { K3S } from './built-in/k3s.ts';
import { KUBEADM } from './built-in/kubeadm.ts';
import { KUBEASZ } from './built-in/kubeasz.ts';
import { KUBESPRAY } from './built-in/kubespray.ts';
import { MICROK8S } from './built-in/microk8s.ts';
import { RKE2 } from './built-in/rke2.ts';
import { foldName, type Installer, type InstallerSetting } from './installer.ts';

export const BUILT_IN_INSTALLERS: readonly Installer[] = [
  KUBESPRAY,
  K3S,
  RKE2,
  K0S,
  MICROK8S,
  KUBEASZ,
  KUBEADM,
];

/** A cache, because each topology of a fleet asks for every setting. */
const foldedVariables = new WeakMap<Installer, Map<InstallerSetting, string[]>>();

/** The installers as they apply to one site. Every lookup takes one. */
export interface InstallerTable {
  /** Those in use first, since the first to name a group or a variable decides what it means. */
  readonly all: readonly Installer[];
  /** Those whose signs are seen. */
  readonly inUse: readonly Installer[];
}

/**
 * `own` are the site's installers from cadastre.yaml, and `names` those of its groups and variables.
 * One of its own replaces the built-in installer of the same name.
 */
export function installerTable(
  own: readonly Installer[] = [],
  names: Iterable<string> = [],
): InstallerTable {
  const seen = [...new Set(names)].map(foldName);
  const replaced = new Set(own.map(({ name }) => foldName(name)));
  const known = [...own, ...BUILT_IN_INSTALLERS.filter(({ name }) => !replaced.has(name))];
  const inUse = known.filter(
    ({ signs = [] }) => signs.length === 0 || signs.some((sign) => isSeen(foldName(sign), seen)),
  );
  return { all: [...new Set([...inUse, ...known])], inUse };
}

/** The variables in which any installer may hold a setting, with their names folded. */
export function variablesFor({ all }: InstallerTable, setting: InstallerSetting): string[] {
  return all.flatMap((installer) => foldedVariablesOf(installer, setting));
}

function foldedVariablesOf(installer: Installer, setting: InstallerSetting): readonly string[] {
  const bySetting = foldedVariables.get(installer) ?? new Map<InstallerSetting, string[]>();
  const { variables, ambiguous_variables } = installer;
  const names =
    bySetting.get(setting) ??
    [...(variables?.[setting] ?? []), ...(ambiguous_variables?.[setting] ?? [])].map((place) =>
      foldName(place.replace(/\..*/, '')),
    );
  foldedVariables.set(installer, bySetting.set(setting, names));
  return names;
}

function isSeen(sign: string, names: readonly string[]): boolean {
  if (!sign.endsWith('*')) return names.includes(sign);
  const start = sign.slice(0, -1);
  return names.some((name) => name.startsWith(start));
}
