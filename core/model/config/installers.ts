import type * as z from 'zod/mini';
import { flag, integer, matching, Refusal } from '../../base/fields/fields.ts';
import { list, named, optional, section } from '../../base/fields/structures.ts';
import {
  GROUP_MEANINGS,
  INSTALLER_SETTINGS,
  type Installer,
  LABEL_MEANINGS,
} from '../installers/installer.ts';

const NAME = /^\w[\w.-]*$/;

const DESCRIPTIONS = {
  founder: 'The control node that starts the cluster.',
  control: 'The control nodes.',
  worker: 'The workers.',
  etcd: "etcd's members.",
  cluster: 'Every node.',
  version: 'The version of Kubernetes.',
  pod_subnet: 'The pod subnet.',
  service_subnet: 'The service subnet.',
  node_prefix: "The prefix length of each node's share of the pod subnet.",
  dns_domain: "The cluster's DNS domain.",
  cni: 'The name of the CNI.',
  virtual_address: 'The address in front of the API servers.',
  api_port: "The API's port.",
  address_pool: 'The addresses that LoadBalancer Services get.',
  node_address: 'The address with which a node registers.',
  node_name: 'The name with which a node registers.',
} as const;

/** A section in which each of some keys takes a list of texts. */
function lists(
  keys: readonly (keyof typeof DESCRIPTIONS)[],
  item: z.ZodMiniType<string>,
): z.ZodMiniType<Record<string, string[] | undefined>> {
  return section(() =>
    Object.fromEntries(keys.map((key) => [key, optional(list(item), DESCRIPTIONS[key])])),
  );
}

function checkName(name: string): Refusal | undefined {
  return NAME.test(name)
    ? undefined
    : new Refusal('is not a valid name. Use letters, digits, hyphens and underscores.');
}

const place = matching(
  /^[A-Za-z_][\w-]*(?:\.(?:[\w-]+|\*))*$/,
  "Use a variable's name, then any keys or --flags inside it, joined by dots.",
);
const label = matching(/^[\w./-]+(?:=[\w.-]*)?$/, 'Use KEY or KEY=VALUE.');

const installer = section(() => ({
  signs: optional(
    list(matching(/^\w[\w.-]*\*?$/, "Use a group's or a variable's name. It may end in *.")),
    'Groups and variables that show that a topology uses it. With none, every topology does.',
  ),
  groups: optional(
    lists(GROUP_MEANINGS, matching(NAME, "Use a group's name.")),
    'The inventory groups of each role.',
  ),
  server_may_be_agent: optional(flag(), 'Whether a control node may be in a group of workers.'),
  servers_by_default: optional(
    flag(),
    'Whether a node is a control node and a worker unless it is in a group of workers.',
  ),
  default_api_port: optional(integer(1, 65535), "The API's port where no variable sets it."),
  labels: optional(lists(LABEL_MEANINGS, label), "The labels that show a Node's role."),
  role_variables: optional(
    lists(['control', 'worker'], matching(/^\w+=[\w.-]+$/, 'Use NAME=VALUE.')),
    'The variables that give a host its role where no group does.',
  ),
  variables: optional(lists(INSTALLER_SETTINGS, place), 'The variables that hold each setting.'),
  ambiguous_variables: optional(
    lists(INSTALLER_SETTINGS, place),
    'Variables with common names, which count only where one of the signs is seen.',
  ),
  switches: optional(
    named(checkName, matching(NAME, "Use a variable's name."), undefined),
    'Variables that have no effect unless another is true, each with that other.',
  ),
}));

/** The `installers` of cadastre.yaml, by name. */
export const installers: z.ZodMiniType<Record<string, Omit<Installer, 'name'>>> = named(
  checkName,
  installer,
  {},
);
