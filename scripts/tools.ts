import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const TOOLS_FOLDER: string = fileURLToPath(new URL('../.tools', import.meta.url));

export interface ToolPackage {
  /** The conda-forge package and version. */
  readonly spec: string;
  /** Each program by the name that tests call it, with its name in the package. */
  readonly programs: Readonly<Record<string, string>>;
  /** Its folder in `.tools`, for a second version of a package. By default, the package's name. */
  readonly folder?: string;
}

function provides(spec: string, ...programs: string[]): ToolPackage {
  return { spec, programs: Object.fromEntries(programs.map((program) => [program, program])) };
}

/** The real programs that tests, lint and benchmarks run. */
export const TOOL_PACKAGES: readonly ToolPackage[] = [
  provides(
    'ansible-core=2.20.3',
    'ansible',
    'ansible-config',
    'ansible-inventory',
    'ansible-playbook',
    'ansible-vault',
  ),
  provides(
    'kubernetes-server=1.34.3',
    'kube-apiserver',
    'kube-controller-manager',
    'kube-scheduler',
  ),
  provides('kubernetes-client=1.34.3', 'kubectl'),
  provides('kubernetes-helm=3.19.0', 'helm'),
  { spec: 'kubernetes-helm=4.2.0', programs: { helm4: 'helm' }, folder: 'helm4' },
  provides('etcd=3.4.16', 'etcd'),
  provides('lima-vm=2.0.3', 'limactl'),
  provides('opentofu=1.11.5', 'tofu'),
  provides('age=1.3.1', 'age', 'age-keygen'),
  provides('act=0.2.87', 'act'),
  provides('actionlint=1.7.12', 'actionlint'),
  provides('zizmor=1.23.1', 'zizmor'),
  provides('ruff=0.16.9', 'ruff'),
  provides('ansible-lint=26.3.0', 'ansible-lint'),
  { spec: 'nodejs=24', programs: { node24: 'node' } },
];

/**
 * PATH with the pinned tools first, so that a result does not depend on what the machine has. To try
 * another version of a tool, name its folder in CADASTRE_TEST_PATH, which comes before them.
 */
export function pathWithTools(): string {
  const { CADASTRE_TEST_PATH, PATH } = process.env;
  return [CADASTRE_TEST_PATH, join(TOOLS_FOLDER, 'bin'), PATH].filter(Boolean).join(delimiter);
}

export function findProgram(name: string): string | undefined {
  return pathWithTools()
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
