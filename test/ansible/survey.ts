import { readFileSync, realpathSync } from 'node:fs';
import { execaSync } from 'execa';
import { stringify } from 'yaml';
import { internalVariables } from '../../core/converge/internal-variables.ts';
import { readConfig } from '../../core/model/config/read.ts';
import { stepsOf } from '../../core/model/steps/graph.ts';
import { packageFile } from '../../core/package-files.ts';
import { findProgram } from '../../scripts/tools.ts';
import { resolved } from '../support/model.ts';

type Facts = Record<string, unknown>;

export const MARKER = JSON.stringify({ name: 'prod', target_kind: 'prod' });
export const SILENT = undefined;

const ADDRESSES: Record<string, string> = {
  cp1: '192.0.2.1',
  cp2: '192.0.2.2',
  cp3: '192.0.2.3',
  w1: '192.0.2.11',
};

/** When the survey is asked for, by the control machine's clock. */
export const ASKED = 1_800_000_000;

/** The clock of a host that is `ahead` by so many seconds, and whose survey begins after `delay`. */
export function clock(ahead: number, delay = 1) {
  return {
    clock: { asked: ASKED, began: ASKED + ahead + delay, ended: ASKED + ahead + delay + 1 },
  };
}

function addressOf(name: string) {
  return ADDRESSES[name] ?? `192.0.2.${10 + Number(name.slice(1))}`;
}

/** What survey.py prints on a new Debian machine. */
function freshHost(address: string) {
  return {
    systemd: true,
    container: false,
    kernel: '6.12.48+deb13-amd64',
    ...clock(0),
    cpus: 4,
    memory_mib: 8192,
    swap: false,
    cgroup_v2: true,
    features: [],
    modules: ['overlay', 'br_netfilter'],
    programs: ['apt-get'],
    addresses: [{ address, prefix: 24, interface: 'eth0' }],
    ports: [22],
    interfaces: ['lo', 'eth0'],
    default_interface: 'eth0',
    resolved: {},
    api_lines: {},
    address_holder: null,
    keepalived: false,
    kube_vip: false,
    marker: null,
    unfinished: null,
    trace: null,
    other_distribution: null,
    joined: false,
    holds_etcd: false,
    authority: null,
    kubelet_version: null,
    node_ip: null,
    ceph_monitor: null,
    cluster: null,
    api_refusal: null,
    rollout: null,
    certificates: {},
    keys: [],
    disks: {},
  };
}

export function worker(more: Facts = {}) {
  const trace = '/etc/kubernetes/kubelet.conf';
  return {
    marker: MARKER,
    trace,
    joined: true,
    authority: 'ours',
    kubelet_version: '1.33.4',
    ...more,
  };
}

function plainNode(name: string, version: string) {
  const marks = { labels: {}, taints: {}, annotations: {} };
  return { address: addressOf(name), version, ready: true, cordoned: false, ...marks };
}

/** A control node whose API server shows these Nodes, some of them `changed`. */
export function control(
  nodes: string[],
  more: Facts = {},
  version = '1.33.4',
  changed: Record<string, Facts> = {},
) {
  const configuration = stringify({
    kubernetesVersion: `v${version}`,
    controlPlaneEndpoint: 'cadastre-api:6443',
    networking: { podSubnet: '10.244.0.0/16', serviceSubnet: '10.96.0.0/12' },
    proxy: { disabled: true },
  });
  const cluster = {
    marker: JSON.parse(MARKER),
    configuration,
    initialised: true,
    lacks_ceph: false,
    cilium: '1.18.12',
    nodes: Object.fromEntries(
      nodes.map((name) => [name, { ...plainNode(name, version), ...changed[name] }]),
    ),
  };
  return worker({ holds_etcd: true, cluster, ...more });
}

export const FILTERS = packageFile('ansible/playbooks/filter_plugins');

export function ansiblePython() {
  const program = readFileSync(realpathSync(findProgram('ansible-playbook') ?? ''), 'utf8');
  return /^#!(\S+)/.exec(program)?.[1] ?? 'python3';
}

const DECIDE = `
import json, sys
import cadastre_ceph, cadastre_cilium, cadastre_clocks, cadastre_plan, cadastre_ports, cadastre_preflight
import cadastre_certificates, cadastre_left_out, cadastre_nodes
cadastre, results, purpose, made_at = json.load(sys.stdin)
plan = cadastre_plan.cluster_plan(cadastre, results, purpose) | {"made_at": made_at}
variables = cadastre["topology"]["vars"]
period = variables.get("kubeadm_cluster_configuration", {}).get("certificateValidityPeriod")
plan = cadastre_certificates.with_renewals(plan, cadastre["internal"]["renewal_days"], period)
problems = cadastre_preflight.problems(plan, cadastre, purpose)
problems += cadastre_clocks.problems(plan, purpose)
problems += cadastre_left_out.problems(plan, cadastre, purpose)
problems += cadastre_ceph.problems(plan, cadastre, purpose, variables.get("kubeadm_kubelet_configuration", {}))
problems += cadastre_cilium.problems(plan, cadastre, purpose, variables.get("cilium_version"))
trial = cadastre_ports.port_trial(plan, cadastre, variables.get("cilium_values", {}))
print(json.dumps({
  "plan": plan,
  "problems": problems,
  "trial": trial,
  "actions": cadastre_plan.planned_actions(plan, purpose) + cadastre_nodes.node_actions(plan),
  "commands": [" ".join(command) for command in cadastre_nodes.mark_commands(plan)],
  "maintenance": cadastre_nodes.maintenance(plan),
  "awaited": cadastre_nodes.awaited_nodes(plan),
  "down": cadastre_nodes.down_nodes(plan),
  "notices": cadastre_left_out.notices(plan, purpose),
}))
`;

/**
 * Runs the playbooks' filters, in Ansible's own Python. Each host is given by how it differs from a
 * fresh one, or by the `failure` of its survey. It is a control node if its name starts with `cp`.
 * The survey takes `seconds`.
 */
export function decide(
  hosts: Record<string, Facts | undefined>,
  {
    retire = [] as string[],
    declared = {} as Record<string, Facts>,
    purpose = 'bootstrap',
    run = {},
    seconds = 3,
    config = '{}',
    ...more
  } = {},
) {
  const names = Object.keys(hosts);
  const nodes = names.map((name) => ({
    name,
    roles: name.startsWith('cp') ? ['control', 'worker'] : ['worker'],
    retire: retire.includes(name),
    ...declared[name],
  }));
  const several = nodes.filter((node) => node.roles.includes('control') && !node.retire).length > 1;
  const network = several ? { control_plane_lb: { mode: 'keepalived', ip: '192.0.2.100' } } : {};
  const topology = resolved(
    stringify({ catalog: { terrain: 'baremetal' }, nodes, network, ...more }),
  );
  const results = Object.entries(hosts).map(([name, facts]) =>
    facts && !facts.failure
      ? { rc: 0, stdout: JSON.stringify({ ...freshHost(addressOf(name)), ...facts }) }
      : (facts?.failure ?? { msg: 'No route', unreachable: true }),
  );
  const steps = stepsOf(topology, readConfig(Buffer.from(config)).config.catalog);
  const cadastre = {
    topology,
    internal: internalVariables(topology, '/nowhere', steps),
    wipe_disks: false,
    doomed_hosts: [],
    installs_ceph: false,
    ...run,
  };
  const { stdout } = execaSync(ansiblePython(), ['-B', '-c', DECIDE], {
    cwd: FILTERS,
    input: JSON.stringify([cadastre, results, purpose, ASKED + seconds]),
  });
  return { topology, ...JSON.parse(stdout) };
}

/** Calls one function of a filter plugin. */
export function callFilter(plugin: string, name: string, ...args: unknown[]) {
  const program = `import json, sys, ${plugin}; print(json.dumps(${plugin}.${name}(*json.load(sys.stdin))))`;
  const options = { cwd: FILTERS, input: JSON.stringify(args) };
  return JSON.parse(execaSync(ansiblePython(), ['-B', '-c', program], options).stdout);
}
