import { BUSYBOX, type Operator } from '../support/hosts/index.ts';

const CEPH = `#!/bin/sh
echo "$*" >>/tmp/commands
case "$*" in *safe-to-destroy*) [ -e /tmp/safe ] || { echo 'Error EBUSY: 12 pgs are mapped to them' >&2; exit 16; } ;; esac
case "$*" in *ok-to-stop*) [ -e /tmp/quorum ] || { echo 'Error EBUSY: not enough monitors' >&2; exit 16; } ;; esac
case "$*" in *--format=json) cat /tmp/state ;; esac
`;

/** It serves as the answer to both `status` and `osd dump`. */
function stateWith(state_name: string) {
  const pgmap = { pgs_by_state: [{ state_name, count: 8 }] };
  return { pgmap, osdmap: { num_osds: 3, num_up_osds: 3 }, osds: [] };
}

const MONITOR_LIST = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'rook-ceph-mon-endpoints', namespace: 'rook-ceph' },
};

function deployment(name: string, labels: Record<string, string>, replicas: number, pod: object) {
  const template = { metadata: { labels }, spec: pod };
  const spec = { replicas, selector: { matchLabels: labels }, template };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'rook-ceph', labels },
    spec,
  };
}

/** Rook's objects, with a script in place of `ceph`. It calls nothing safe until it is told to. */
export async function cephStandIn(
  operator: Operator,
  site: { operatorOn: string; monitorOn: string; osds: Record<string, number[]> },
) {
  const command = ['sh', '-c', 'echo "$0" >/bin/ceph && chmod +x /bin/ceph && sleep 1d', CEPH];
  const containers = [{ name: 'main', image: BUSYBOX, command }];
  const pod = { containers, nodeName: site.operatorOn, terminationGracePeriodSeconds: 0 };
  const osds = Object.entries(site.osds).flatMap(([node, ids]) =>
    ids.map((id) => {
      const labels = {
        app: 'rook-ceph-osd',
        'ceph-osd-id': String(id),
        'topology-location-host': node,
      };
      return deployment(`rook-ceph-osd-${id}`, labels, 0, pod);
    }),
  );
  const nodeSelector = { 'kubernetes.io/hostname': site.monitorOn };
  const monitor = deployment('rook-ceph-mon-a', { app: 'rook-ceph-mon', mon: 'a' }, 0, {
    containers,
    nodeSelector,
  });
  const items = [
    deployment('rook-ceph-operator', { app: 'rook-ceph-operator' }, 1, pod),
    monitor,
    ...osds,
    MONITOR_LIST,
  ];
  operator.write({ 'rook.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  await operator.kubectl('create', 'namespace', 'rook-ceph');
  await operator.kubectl('create', '--filename=rook.json');
  await operator.kubectl('rollout', 'status', '-n=rook-ceph', 'deployment/rook-ceph-operator');

  const inOperator = (...args: string[]) =>
    operator.kubectl('exec', '-n=rook-ceph', 'deployment/rook-ceph-operator', '--', ...args);
  return {
    commands: () => inOperator('cat', '/tmp/commands'),
    growQuorum: () => inOperator('touch', '/tmp/quorum'),
    callSafe: () => inOperator('touch', '/tmp/safe'),
    putGroupsIn: (state: string) =>
      inOperator('sh', '-c', 'echo "$0" >/tmp/state', JSON.stringify(stateWith(state))),
  };
}
