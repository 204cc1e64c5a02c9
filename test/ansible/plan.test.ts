import { describe, expect, it } from 'vitest';
import { describeWith } from '../support/requirements.ts';
import { control, decide, MARKER, SILENT, worker } from './survey.ts';

const ALL = ['cp1', 'cp2', 'cp3'];
const PAIR = { cp1: control(['cp1', 'w1']), w1: worker() };

function planOf(...args: Parameters<typeof decide>) {
  const { plan, problems } = decide(...args);
  expect(problems).toEqual([]);
  return plan;
}

describeWith(['ansible-playbook'], 'the plan of the built-in playbooks', () => {
  describe('founding a cluster', () => {
    it('happens on the first control node when no host holds one', () => {
      const plan = planOf({ w1: {}, cp2: {}, cp1: {}, cp3: {} });
      expect(plan).toMatchObject({
        init: true,
        leader: 'cp2',
        join_control: ['cp1', 'cp3'],
        join_workers: ['w1'],
      });
    });

    it('gives way to a join when the first node was rebuilt', () => {
      const plan = planOf({ cp1: {}, cp2: control(ALL), cp3: control(ALL) });
      expect(plan).toMatchObject({ init: false, leader: 'cp2', join_control: ['cp1'] });
      expect(plan.departed).toMatchObject([
        { name: 'cp1', reason: 'replaced', address: '192.0.2.1' },
      ]);
    });

    it('starts over after an init that was cut short', () => {
      const plan = planOf({
        cp1: control([], { unfinished: 'init', cluster: null, ports: [10250] }),
      });
      expect(plan).toMatchObject({ init: true, start_over: ['cp1'] });
    });

    it.each([
      ['that was finished by hand', { cp1: control(['cp1'], { unfinished: 'init' }) }],
      [
        'that a worker has joined',
        { cp1: control([], { unfinished: 'init', cluster: null }), w1: worker() },
      ],
      ['on the last control node', { cp1: control(['cp1'], { unfinished: 'join' }) }],
    ])('never discards a cluster %s', (_, hosts) => {
      expect(decide(hosts).plan).toMatchObject({ init: false, start_over: [] });
    });
  });

  describe('joining and leaving', () => {
    it('removes the etcd member of a join that was cut short, and joins again', () => {
      const plan = planOf({ cp1: control(['cp1']), cp2: worker({ unfinished: 'join' }), cp3: {} });
      expect(plan).toMatchObject({ start_over: ['cp2'], join_control: ['cp2', 'cp3'] });
      expect(plan.departed).toEqual([
        { name: 'cp2', reason: 'unfinished', registered: false, address: '192.0.2.2' },
      ]);
    });

    it('forgets the Node whose address a new name has taken', () => {
      const addresses = [{ address: '192.0.2.3', prefix: 24, interface: 'eth0' }];
      const plan = planOf({ cp1: control(ALL), cp2: control(ALL), cp4: { addresses } });
      expect(plan.departed).toMatchObject([{ name: 'cp3', reason: 'replaced' }]);
    });

    it('leaves alone a Node that is not declared', () => {
      expect(planOf({ cp1: control(['cp1', 'w1']) })).toMatchObject({ departed: [], retire: [] });
    });

    it('takes in a node that was joined by hand', () => {
      expect(planOf({ ...PAIR, w1: worker({ marker: null }) })).toMatchObject({
        join_workers: [],
        departed: [],
      });
    });

    it.each([
      ['is silent', SILENT],
      ['has gone to another cluster', worker({ marker: null, authority: 'theirs' })],
    ])('removes without a reset a retiring host that %s', (_, w1) => {
      const plan = planOf({ ...PAIR, w1 }, { retire: ['w1'] });
      expect(plan).toMatchObject({
        departed: [{ name: 'w1', reason: 'dead' }],
        retire: [],
        installed: ['cp1'],
      });
    });

    it('retires and resets a host that is marked and answers', () => {
      expect(planOf(PAIR, { retire: ['w1'] })).toMatchObject({
        retire: [{ name: 'w1' }],
        reset: ['w1'],
      });
    });

    it("moves the API's name once the only control node's successor has joined", () => {
      const plan = planOf({ cp1: control(['cp1']), cp2: {} }, { retire: ['cp1'] });
      expect(plan).toMatchObject({
        leader: 'cp1',
        join_control: ['cp2'],
        retire: [{ name: 'cp1' }],
      });
      expect(plan.endpoint).toMatchObject({ address: '192.0.2.1', final_address: '192.0.2.2' });
    });
  });

  describe('versions', () => {
    it.each([
      [undefined, '1.33.4', []],
      ['1.33', '1.33.4', []],
      ['1.33.10', '1.33.10', ['cp1', 'w1']],
      ['1.34', '1.34', ['cp1', 'w1']],
    ])('with %s declared on 1.33.4, installs %s and upgrades %j', (version, installed, upgrade) => {
      const hosts = { w1: PAIR.w1, cp1: PAIR.cp1 };
      expect(planOf(hosts, { kubernetes: { version } })).toMatchObject({
        version: installed,
        upgrade,
      });
    });

    it('finishes an upgrade that was cut short, at the patch that it began', () => {
      const cp1 = control(
        ['cp1', 'w1'],
        { kubelet_version: '1.34.2', unfinished: 'upgrade' },
        '1.34.2',
      );
      const plan = planOf({ ...PAIR, cp1 }, { kubernetes: { version: '1.34' } });
      expect(plan).toMatchObject({ version: '1.34.2', upgrade: ['cp1', 'w1'] });
    });
  });

  describe('addresses', () => {
    const addresses = [
      { address: '192.0.2.100', prefix: 32, interface: 'eth0' },
      { address: '198.51.100.1', prefix: 24, interface: 'eth1' },
      { address: '192.0.2.1', prefix: 24, interface: 'eth0' },
    ];
    const network = { control_plane_lb: { mode: 'kube-vip-arp', ip: '192.0.2.100' } };

    it.each([
      ['the one that SSH uses', { resolved: { cp1: '198.51.100.1' } }, '198.51.100.1'],
      ['the default route, behind NAT', { resolved: { cp1: '203.0.113.9' } }, '192.0.2.1'],
      ['the one that it joined with', { node_ip: '198.51.100.1' }, '198.51.100.1'],
    ])("takes a node's from %s, and never the virtual one", (_, facts, address) => {
      expect(planOf({ cp1: { addresses, ...facts } }, { network }).hosts.cp1).toMatchObject({
        address,
        vip_interface: 'eth0',
      });
    });

    const answered = { address_holder: '02:00:00:00:00:01' };
    const balancing = (more: object) => control(['cp1', 'cp2'], more);
    it.each([
      ['in a new cluster', { cp1: answered }, [], true],
      ['in a cluster that gains a balancer', { cp1: control(['cp1'], answered) }, [], true],
      ['after an init that was cut short', { cp1: { keepalived: true }, cp2: answered }, [], false],
      [
        'beside a balancer of its own',
        { cp1: balancing({ kube_vip: true }), cp3: answered },
        [],
        false,
      ],
      [
        'beside a member that is silent',
        { cp1: balancing({}), cp2: SILENT, cp3: answered },
        ['cp2'],
        false,
      ],
    ])('judges a virtual address that answers %s', (_, hosts, retire, isRefused) => {
      const refusal = expect.stringContaining('192.0.2.100 is in use, by 02:00:00:00:00:01');
      expect(decide(hosts, { network, retire }).problems).toEqual(isRefused ? [refusal] : []);
    });

    it("leaves an external balancer's name to DNS when it has no address", () => {
      const external = {
        control_plane_endpoint: 'api.example.test',
        control_plane_lb: { mode: 'external' },
      };
      const plan = planOf(
        { cp1: { resolved: { 'api.example.test': '192.0.2.200' } } },
        { network: external },
      );
      expect(plan.endpoint).toMatchObject({
        authority: 'api.example.test:6443',
        in_hosts_file: false,
      });
    });
  });

  describe('before a new Ceph', () => {
    const run = { installs_ceph: true };
    const used = {
      ceph_monitor: '/var/lib/rook/mon-a',
      disks: { '/dev/sdb': { present: true, signature: 'gpt' } },
    };
    const cp1 = (lacks_ceph: boolean) => ({
      ...PAIR.cp1,
      cluster: { ...PAIR.cp1.cluster, lacks_ceph },
    });
    const BOTH = [
      expect.stringContaining('w1 holds /var/lib/rook/mon-a'),
      expect.stringContaining('not blank (gpt)'),
    ];

    it.each([
      ['in a new cluster', { cp1: {}, w1: used }, run, BOTH],
      ['in a cluster whose Ceph was removed', { cp1: cp1(true), w1: worker(used) }, run, BOTH],
      ['in a cluster that has Ceph', { cp1: cp1(false), w1: worker(used) }, run, []],
      ['in a run without the built-in Ceph', { cp1: {}, w1: used }, {}, []],
    ])('judges old monitors and used disks %s', (_, hosts, run, problems) => {
      expect(decide(hosts, { run }).problems).toEqual(problems);
    });

    it('names a disk that is not there', () => {
      const { problems } = decide({ cp1: { disks: { '/dev/sdb': { present: false } } } }, { run });
      expect(problems).toEqual(['cp1 has no disk /dev/sdb. Correct its disks.']);
    });
  });

  it('resets the hosts that answer, where the machines are destroyed next', () => {
    const options = { purpose: 'reset', run: { doomed_hosts: ['w1'] } };
    expect(planOf({ ...PAIR, w1: SILENT }, options).installed).toEqual(['cp1']);
  });

  const anothers = JSON.stringify({ name: 'staging', target_kind: 'prod' });
  const external = {
    control_plane_endpoint: 'api.example.test',
    control_plane_lb: { mode: 'external' },
  };
  const balanced = { control_plane_lb: { mode: 'kube-vip-lb', ip: '192.0.2.100' } };
  const elsewhere = { addresses: [{ address: '198.51.100.1', prefix: 24, interface: 'eth0' }] };
  const readdressed = { name: 'cp1', roles: ['control'], vars: { node_ip: '192.0.2.7' } };
  const twin = { addresses: [{ address: '192.0.2.1', prefix: 24, interface: 'eth0' }] };

  it.each<[string, ...Parameters<typeof decide>]>([
    ['cp2 does not answer (No route)', { cp1: {}, cp2: SILENT, cp3: {} }, {}],
    ['tar -xPf /etc/a.tar', { cp1: control([], { cluster: null, rollout: '/etc/a.tar' }) }, {}],
    ['cp1 does not answer and may hold the cluster', { cp1: SILENT, cp2: {} }, { retire: ['cp1'] }],
    ['cp1 does not answer (No route)', { cp1: SILENT }, { purpose: 'fetch' }],
    ['cp1 does not answer (No route)', { cp1: SILENT }, { purpose: 'reset' }],
    [
      'cp1 does not answer',
      { cp1: SILENT },
      { purpose: 'reset', run: { doomed_hosts: ['cp1'], wipe_disks: true } },
    ],
    [
      'staging',
      { cp1: { marker: anothers } },
      { purpose: 'reset', run: { doomed_hosts: ['cp1'] } },
    ],
    [
      'w1 does not answer',
      { cp1: SILENT, w1: SILENT },
      { purpose: 'reset', run: { doomed_hosts: ['cp1'] } },
    ],
    ['Port 6443 of cp1 is in use', { cp1: { ports: [6443] } }, {}],
    ['Port 10250 of w1 is in use', { cp1: {}, w1: { ports: [2379, 10250] } }, {}],
    ['w1 is not on the subnet of cp1', { cp1: {}, w1: elsewhere }, { network: { cni: 'bridge' } }],
    [
      'cp1 joined as 192.0.2.1',
      { cp1: control(['cp1'], { node_ip: '192.0.2.1' }) },
      { nodes: [readdressed] },
    ],
    ['has lost its control plane', { cp1: {}, w1: worker() }, {}],
    ['No API server answers', { cp1: control([], { cluster: null }) }, {}],
    ['cp1 belongs to the topology staging', { cp1: { marker: anothers } }, {}],
    [
      'cp1 belongs to the topology prod (lima)',
      { cp1: { marker: MARKER.replace(/prod"}/, 'lima"}') } },
      {},
    ],
    ['unreadable marker', { cp1: { marker: '{' } }, { purpose: 'reset' }],
    ['did not install (/var/lib/k0s)', { cp1: { other_distribution: '/var/lib/k0s' } }, {}],
    [
      'w1 has a Kubernetes that Cadastre did not install',
      { cp1: {}, w1: worker({ marker: null }) },
      {},
    ],
    [
      'w1 is a node of another cluster',
      { ...PAIR, w1: worker({ authority: 'theirs' }) },
      { purpose: 'reset' },
    ],
    ['installer is external', { cp1: {} }, { kubernetes: { installer: 'external' } }],
    [
      'installer is external',
      { cp1: {} },
      { kubernetes: { installer: 'external' }, purpose: 'reset' },
    ],
    ['no br_netfilter', { cp1: { features: ['overlay'], modules: [] } }, {}],
    ['no ip_vs', { cp1: {} }, { network: balanced }],
    ['at least 2 CPUs', { cp1: { cpus: 1 } }, {}],
    ['not a Debian or Ubuntu', { cp1: { programs: [] } }, {}],
    ['cgroup v1', { cp1: { cgroup_v2: false } }, { kubernetes: { version: '1.35' } }],
    ['cp1 and w1 both have the address', { cp1: {}, w1: twin }, {}],
    ['is inside network.pod_subnet', { cp1: {} }, { network: { pod_subnet: '192.0.0.0/16' } }],
    ['cannot resolve api.example.test', { cp1: {} }, { network: external }],
    [
      'has no address to hold',
      { cp1: {} },
      { network: { control_plane_lb: { mode: 'keepalived' } } },
    ],
    ['too old', { cp1: control(['cp1'], {}, '1.30.9') }, {}],
    ['cannot go back to 1.32', PAIR, { kubernetes: { version: '1.32' } }],
    ['to 1.34 first', PAIR, { kubernetes: { version: '1.35' } }],
    ['cni cilium, which cannot become bridge', PAIR, { network: { cni: 'bridge' } }],
    ['pod_subnet 10.244.0.0/16, which cannot', PAIR, { network: { pod_subnet: '10.200.0.0/16' } }],
    ['no Node of that name', { ...PAIR, cp1: control(['cp1']) }, {}],
    [
      'cp2 cannot gain or lose the control role',
      { cp1: control(ALL), cp2: worker(), cp3: control(ALL) },
      {},
    ],
  ])('refuses with "%s"', (problem, hosts, options) => {
    expect(decide(hosts, options).problems).toContainEqual(expect.stringContaining(problem));
  });

  it.each([
    ['fetch', 0],
    ['hardening', 0],
    ['bootstrap', 1],
    ['reset', 1],
  ])(
    'for %s, has %i problem with a cluster that is marked while its host is not',
    (purpose, problems) => {
      expect(
        decide({ cp1: control(['cp1'], { marker: null }) }, { purpose }).problems,
      ).toHaveLength(problems);
    },
  );

  it("hardens the hosts of someone else's installer", () => {
    const options = { kubernetes: { installer: 'external' }, purpose: 'hardening' };
    expect(decide({ cp1: worker({ marker: null }) }, options).problems).toEqual([]);
  });
});
