import type { Variables } from '../../../base/yaml/value.ts';
import type { Topology } from '../../topology/topology.ts';
import { component } from './component.ts';
import { NO_LOGIN } from './entrance.ts';
import { deployment, type Layer, LONG_TIMEOUT } from './layer.ts';
import { privilegedNamespace } from './objects.ts';
import { type Release, serviceTypeOf, storageClassOf } from './release.ts';

const OFF = { enabled: false };

const COMPONENTS = [
  component('prometheus-monitoring-prometheus', 'prometheus', 'prometheus', 'prometheusSpec'),
  component(
    'alertmanager-monitoring-alertmanager',
    'alertmanager',
    'alertmanager',
    'alertmanagerSpec',
  ),
  component('monitoring-grafana', 'grafana', 'grafana'),
  component('monitoring-operator', 'kube-prometheus-stack', 'prometheusOperator'),
  component('monitoring-kube-state-metrics', 'kube-state-metrics', 'kube-state-metrics'),
  component('monitoring-prometheus-node-exporter', 'node-exporter', 'prometheus-node-exporter'),
];

export const MONITORING: Layer = {
  name: 'monitoring',
  needs: ['store'],
  signals: [
    deployment('monitoring', 'monitoring-operator'),
    {
      apiVersion: 'monitoring.coreos.com/v1',
      kind: 'Prometheus',
      namespace: 'monitoring',
      name: 'monitoring-prometheus',
      failed: [{ path: 'status.conditions.Reconciled.status', equals: ['False'] }],
    },
    // The operator makes these two. They are listed so that the gate can report on their pods.
    { kind: 'StatefulSet', namespace: 'monitoring', name: 'prometheus-monitoring-prometheus' },
    { kind: 'StatefulSet', namespace: 'monitoring', name: 'alertmanager-monitoring-alertmanager' },
    deployment('monitoring', 'monitoring-grafana'),
  ],
  entrances: [
    {
      title: 'Grafana',
      namespace: 'monitoring',
      service: 'monitoring-grafana',
      login: {
        user: 'admin',
        secret: 'monitoring-grafana',
        passwordKey: 'admin-password',
        userKey: 'admin-user',
      },
    },
    {
      title: 'Prometheus',
      namespace: 'monitoring',
      service: 'monitoring-prometheus',
      port: 'http-web',
      login: NO_LOGIN,
    },
    {
      title: 'Alertmanager',
      namespace: 'monitoring',
      service: 'monitoring-alertmanager',
      port: 'http-web',
      login: NO_LOGIN,
    },
  ],
  timeout: LONG_TIMEOUT,
  releases,
};

function releases(topology: Topology): Release[] {
  const storageClassName = storageClassOf(topology);
  function volume(storage: string): Variables {
    const spec = {
      storageClassName,
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage } },
    };
    return { volumeClaimTemplate: { spec } };
  }
  // A claim that stayed behind would block the removal of its pool.
  const persistentVolumeClaimRetentionPolicy = { whenDeleted: 'Delete', whenScaled: 'Retain' };
  const values = {
    fullnameOverride: 'monitoring',
    prometheus: {
      prometheusSpec: {
        storageSpec: volume('10Gi'),
        retentionSize: '8GiB',
        persistentVolumeClaimRetentionPolicy,
        // By default it would read only the monitors and rules of its own release.
        serviceMonitorSelectorNilUsesHelmValues: false,
        podMonitorSelectorNilUsesHelmValues: false,
        ruleSelectorNilUsesHelmValues: false,
      },
    },
    alertmanager: {
      alertmanagerSpec: { storage: volume('1Gi'), persistentVolumeClaimRetentionPolicy },
    },
    grafana: {
      service: { type: serviceTypeOf(topology) },
      persistence: { enabled: true, storageClassName, size: '2Gi' },
      deploymentStrategy: { type: 'Recreate' },
    },
    // kubeadm has these listen on loopback, where Prometheus could only report them down.
    kubeControllerManager: OFF,
    kubeScheduler: OFF,
    kubeEtcd: OFF,
    kubeProxy: OFF,
  };
  const chart = {
    name: 'kube-prometheus-stack',
    repo: 'https://prometheus-community.github.io/helm-charts',
    version: '88.5.3',
  };
  return [
    privilegedNamespace('monitoring'),
    { name: 'monitoring', namespace: 'monitoring', chart, values, components: COMPONENTS },
  ];
}
