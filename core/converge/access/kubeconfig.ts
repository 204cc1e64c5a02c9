// Kubeconfigs for people: the administrator's, and named ones that expire.
import { readFileSync } from 'node:fs';
import { CadastreError } from '../../base/errors.ts';
import { quote } from '../../base/text.ts';
import { type IssuedKubeconfig, issueKubeconfig } from '../../systems/kubernetes/issue.ts';
import type { Identity } from '../../systems/kubernetes/signing.ts';
import { requireMachines } from '../operation.ts';
import type { SessionOptions } from '../session.ts';
import type { Target } from '../target.ts';
import { visit } from './visit.ts';

/** Kubernetes puts back the bindings of the first, and `admin.conf` needs those of the second. */
const RESERVED = /^(?:system|kubeadm):/;

/** The administrator's kubeconfig, fresh from a control node that carries the topology's marker. */
export function fetchKubeconfig(target: Target, options: SessionOptions): Promise<string> {
  const { name } = target.topology;
  const bootstrap = target.steps.find(({ kind }) => kind === 'bootstrap');
  if (!bootstrap) {
    throw new CadastreError(
      `Cadastre did not install ${name}, so it cannot fetch the administrator's kubeconfig.`,
      "Take it from the cluster's own installer. With that one, --user issues a named kubeconfig.",
    );
  }
  return visit(target, 'read', options, async ({ session, cluster }) => {
    await requireMachines(session);
    const problem = await cluster.fetch(bootstrap);
    if (problem) {
      throw new CadastreError(
        `The kubeconfig of ${name} cannot be fetched. ${problem}`,
        `Run \`cadastre doctor ${name}\` to check the way to its hosts.`,
      );
    }
    return readFileSync(session.kubeconfigs.fetched, 'utf8');
  });
}

/** A kubeconfig that the topology's cluster takes for this user and these groups until it expires. */
export function namedKubeconfig(
  target: Target,
  identity: Identity,
  options: SessionOptions,
): Promise<IssuedKubeconfig> {
  const reserved = [identity.user, ...identity.groups].find((name) => RESERVED.test(name));
  if (reserved) {
    throw new CadastreError(
      `${quote(reserved)} is Kubernetes' own name. A certificate with it could not be stripped of its rights.`,
      'Choose a name that does not begin with "system:" or "kubeadm:", and bind a role to it.',
    );
  }
  return visit(target, 'change', options, async ({ cluster }) =>
    issueKubeconfig(await cluster.require(), target.topology.name, identity, options),
  );
}
