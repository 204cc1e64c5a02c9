import { listOf } from '../core/base/text.ts';
import type { AccessReport, ServiceAccess } from '../core/converge/access/access.ts';
import { tableLines } from './format.ts';

/** Ports below this need root on the operator's machine. */
const FIRST_FREE_PORT = 1024;

/** One line for each address. */
export function addressLines({ services }: AccessReport): string[] {
  return tableLines(
    services.map(({ layer, name, title = name, url, via, note }) => [
      layer,
      title,
      url,
      note ?? (via === 'cluster' ? 'Inside the cluster only.' : ''),
    ]),
  );
}

/** `target` is the arguments that select the topology in another command. */
export function accessParagraphs(report: AccessReport, target: string): string[][] {
  const { server, services, absent, unseen } = report;
  const hasPasswords = services.some(
    ({ login }) => login?.secret && !login.password && !login.problem,
  );
  return [
    [`Kubernetes API  ${server}`, `  Get a kubeconfig: cadastre kubeconfig ${target} --user NAME`],
    ...services.map((service) => serviceLines(service, target)),
    services.length === 0 ? ['No layer has an address.'] : [],
    absent.map(({ layer, namespace, name }) => `${layer} lacks its Service ${namespace}/${name}.`),
    unseen.length > 0
      ? [
          `Not looked at: ${listOf(unseen)}. To list a playbook's Service, make it a signal of the step.`,
        ]
      : [],
    hasPasswords ? ['Add --show-passwords to print the passwords.'] : [],
  ];
}

function serviceLines(service: ServiceAccess, target: string): string[] {
  const { layer, name, title = name, url, via, note, login } = service;
  const details = [
    note,
    via === 'cluster' && `From outside the cluster: ${forwardCommand(service, target)}`,
    login?.password ? `Log in as ${login.user}, with the password ${login.password}` : login?.how,
    login?.problem,
  ];
  return [`${title} (${layer})  ${url}`, ...details.flatMap((line) => (line ? `  ${line}` : []))];
}

function forwardCommand({ namespace, name, port = 0 }: ServiceAccess, target: string): string {
  const local = port < FIRST_FREE_PORT ? 8000 + port : port;
  return `cadastre exec ${target} -- kubectl -n ${namespace} port-forward service/${name} ${local}:${port}`;
}
