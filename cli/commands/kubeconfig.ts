import { resolve } from 'node:path';
import { CadastreError } from '../../core/base/errors.ts';
import { writeFileAtomically } from '../../core/base/files/write.ts';
import { distinct } from '../../core/base/lists.ts';
import { listOf, printable } from '../../core/base/text.ts';
import { fetchKubeconfig, namedKubeconfig } from '../../core/converge/access/kubeconfig.ts';
import { Kubeconfigs } from '../../core/converge/kubeconfigs.ts';
import type { Target } from '../../core/converge/target.ts';
import { existingFiles } from '../../core/systems/kubernetes/api/kubeconfig-files.ts';
import type { IssuedKubeconfig } from '../../core/systems/kubernetes/issue.ts';
import { readOnly } from '../interrupt.ts';
import { mayReplace, outputFile } from '../output-file.ts';
import { showNotices } from '../progress.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget, type TargetOptions } from '../target.ts';

interface KubeconfigOptions extends TargetOptions {
  readonly user?: string;
  readonly group?: readonly string[];
  /** In seconds. */
  readonly ttl?: number;
  readonly output?: string;
  readonly yes?: boolean;
}

const DEFAULT_SECONDS = 8 * 3600;

export async function kubeconfig(
  shell: Shell,
  name: string | undefined,
  options: KubeconfigOptions,
): Promise<ExitCode> {
  const { user, group, ttl } = options;
  if (user === undefined && (group || ttl || options.kubeconfig)) {
    throw new CadastreError(
      '--group, --ttl and --kubeconfig are for a named kubeconfig.',
      "Add --user NAME. Without it, you would get the administrator's.",
    );
  }
  const target = await openTarget(shell, name, options, 'reads');
  const issuers = user === undefined ? [] : issuerFiles(target, options, shell);
  const topologies = target.repository.topologyPaths;
  const file = outputFile(shell, options.output, [...topologies, ...issuers]);
  if (file && !(await mayReplace(shell, file, options.yes, 'Add --yes to replace it.'))) return 1;

  const session = { env: shell.env, kubeconfig: options.kubeconfig, onEvent: showNotices(shell) };
  const result = await readOnly(shell, async (signal) => {
    if (user === undefined)
      return { kubeconfig: await fetchKubeconfig(target, { ...session, signal }) };
    const identity = { user, groups: distinct(group), seconds: ttl ?? DEFAULT_SECONDS };
    const issued = await namedKubeconfig(target, identity, { ...session, signal });
    shell.note(printable(describe(issued)));
    return issued;
  });

  const { kubeconfig: text, ...facts } = result;
  if (file) {
    writeFileAtomically(resolve(shell.cwd, file), text, { mode: 0o600 });
    shell.note(`Wrote ${file}. It holds a private key, so keep it out of Git.`);
  }
  if (options.json) {
    shell.printJson({
      name: target.topology.name,
      ...facts,
      ...(file ? { file } : { kubeconfig: text }),
    });
  } else if (!file) shell.print(text.trimEnd());
  return 0;
}

/** The issuer's own kubeconfig must not be replaced by one with fewer rights. */
function issuerFiles(target: Target, options: KubeconfigOptions, { env }: Shell): string[] {
  return existingFiles(new Kubeconfigs(target, options.kubeconfig, env).choice.path);
}

function describe({ user, expires, bindings }: IssuedKubeconfig): string {
  const issued = `The cluster accepts it as ${user} until ${expires}. It cannot be revoked.`;
  if (!bindings) return `${issued} Its rights are unknown, since you may not list role bindings.`;
  return bindings.length > 0
    ? `${issued} Its roles: ${listOf(distinct(bindings))}.`
    : `${issued} No role is bound to it or to its groups yet, so it has only what every user has.`;
}
