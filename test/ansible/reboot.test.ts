import { expect, it } from 'vitest';
import { internalVariables } from '../../core/converge/internal-variables.ts';
import { packageFile } from '../../core/package-files.ts';
import { resolved } from '../support/model.ts';
import { describeWith } from '../support/requirements.ts';
import { workspace } from '../support/workspace.ts';
import { ansiblePython } from './survey.ts';

/** Runs a module once for each case. A program's answer is the one whose key its command holds. */
const RUN = `
import importlib, json, sys, ansible.module_utils
folder, name = sys.argv[1:]
ansible.module_utils.__path__.append(f"{folder}/playbooks/module_utils")
sys.path.append(f"{folder}/roles/reboot/library")
from ansible.module_utils import cadastre_process as process

def attempt(*command, **_):
    answer = next((value for key, value in answers.items() if key in " ".join(command)), None)
    return process.Result(1, "", f"No to: {' '.join(command[-3:])}") if answer is None else process.Result(0, json.dumps(answer), "")

process.attempt = attempt
module, verdicts = importlib.import_module(name), []
for arguments, answers in json.load(sys.stdin):
    try:
        module.wait(**arguments, timeout=-1)
        verdicts.append("passed")
    except process.HostError as error:
        verdicts.append(str(error))
print(json.dumps(verdicts))
`;

const TOPOLOGY = 'catalog: {terrain: baremetal}\nnodes: [{name: cp1, roles: [control, worker]}]\n';

type Case = [until: string, answers: object, verdict: string];

async function expectVerdicts(module: string, given: object, cases: Case[]) {
  const input = JSON.stringify(cases.map(([until, answers]) => [{ ...given, until }, answers]));
  const args = ['-B', '-c', RUN, packageFile('ansible'), module];
  const { stdout } = await workspace({}).run(ansiblePython(), args, { input, reject: true });
  expect(JSON.parse(String(stdout))).toEqual(
    cases.map(([, , verdict]) => expect.stringContaining(verdict)),
  );
}

/** The members cp1, cp2 and so on. */
function etcd(...health: boolean[]) {
  const names = health.map((_, index) => `cp${index + 1}`);
  return {
    'member list': { members: names.map((name) => ({ name, clientURLs: [name] })) },
    'endpoint health': names.map((endpoint, index) => ({ endpoint, health: health[index] })),
  };
}

function daemon(labels: object, node: string) {
  const nodeSelector = { 'kubernetes.io/hostname': node };
  return { metadata: { labels }, spec: { replicas: 1, template: { spec: { nodeSelector } } } };
}

/** osd.0 and mon.a are on w1. Ceph agrees to no stop unless it is added. */
function ceph({ state = 'active+clean', up = [1, 1, 1], quorum = ['a', 'b', 'c'], mons = 3 } = {}) {
  const osds = up.map((_, id) => ({ app: 'rook-ceph-osd', 'ceph-osd-id': String(id) }));
  return {
    ' status ': {
      quorum_names: quorum,
      monmap: { num_mons: mons },
      osdmap: { num_osds: up.length, num_up_osds: up.filter(Boolean).length },
      pgmap: { pgs_by_state: [{ state_name: state, count: 8 }] },
    },
    'osd dump': { osds: up.map((isUp, osd) => ({ osd, up: isUp })) },
    'get deployments': {
      items: [
        ...osds.map((labels, id) => daemon(labels, `w${id + 1}`)),
        daemon({ app: 'rook-ceph-mon', mon: 'a' }, 'w1'),
      ],
    },
  };
}

describeWith(['ansible-playbook'], "a reboot's checks", () => {
  it('let a member of etcd go only if the others are a majority, or never could be', () =>
    expectVerdicts('cadastre_etcd_health', { node: 'cp1', asked: 'cp2' }, [
      ['spared', etcd(true, true, true), 'passed'],
      ['spared', etcd(true, true, false), 'not healthy on cp3'],
      ['spared', etcd(false, true, true), 'passed'],
      ['spared', etcd(true, true, true, false), 'not healthy on cp4'],
      ['spared', etcd(true, true, true, true, false), 'passed'],
      ['spared', etcd(true), 'passed'],
      ['spared', etcd(true, true), 'passed'],
      ['spared', {}, 'etcd cannot be asked'],
      ['back', etcd(false, true, true), 'not healthy on cp1'],
      ['back', etcd(true, true, false), 'passed'],
    ]));

  it("wait for Ceph's consent before a node, and for its recovery after", () => {
    const osdMay = { 'osd ok-to-stop 0': '' };
    const degraded = 'active+undersized+degraded';
    return expectVerdicts('cadastre_ceph_health', { node: 'w1', namespace: 'rook-ceph' }, [
      ['spared', ceph(), 'No to: osd ok-to-stop 0'],
      ['spared', { ...ceph(), ...osdMay }, 'No to: mon ok-to-stop a'],
      ['spared', { ...ceph(), ...osdMay, 'mon ok-to-stop a': '' }, 'passed'],
      ['spared', ceph({ up: [1], mons: 1 }), 'passed'],
      ['spared', {}, 'cannot do without w1'],
      ['back', ceph(), 'passed'],
      ['back', ceph({ up: [0, 1, 1], state: degraded }), 'down: osd.0.'],
      ['back', ceph({ quorum: ['b', 'c'] }), 'down: mon.a.'],
      ['back', ceph({ state: degraded }), `8 placement groups are ${degraded}`],
      ['back', ceph({ up: [1, 1, 0], state: degraded }), 'passed'],
      ['back', ceph({ up: [1, 1, 0], state: 'active+recovering' }), 'recovering'],
      ['settled', ceph({ up: [0, 1, 1], state: degraded }), 'passed'],
    ]);
  });
});

describeWith(['ansible-playbook'], "a reboot's drain", () => {
  it('runs with no survey before it, unlike the one of a maintenance', async () => {
    const topology = resolved(TOPOLOGY);
    const variables = {
      cadastre: { topology, internal: internalVariables(topology, '/nowhere') },
      cadastre_reboot: { stage: 'drain', host: 'localhost', node: 'w1', is_control: false },
      ansible_become: false,
    };
    const repo = workspace({ kubectl: 'echo "$@" >>"$0.log"' });
    const kubectl = `sh ${repo.path('kubectl')}`;
    const playbook = packageFile('ansible/playbooks/reboot.yaml');
    const args = [playbook, '--extra-vars', JSON.stringify({ ...variables, kubectl })];
    const env = { ANSIBLE_ROLES_PATH: packageFile('ansible/roles') };

    await repo.run('ansible-playbook', args, { env, reject: true });

    expect(repo.read('kubectl.log')).toMatch(/^drain w1 .*\nannotate .* cadastre\/drained=true\n$/);
  });
});
