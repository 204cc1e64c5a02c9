import type * as k8s from '@kubernetes/client-node';

/** A model of the client library as the API server sends it: times are text. */
export type Wire<T> = T extends Date
  ? string
  : T extends object
    ? { readonly [K in keyof T]: Wire<T[K]> }
    : T;

export interface KubeObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata: Wire<k8s.V1ObjectMeta> & { readonly name: string };
}

interface Models {
  CertificateSigningRequest: k8s.V1CertificateSigningRequest;
  ClusterRoleBinding: k8s.V1ClusterRoleBinding;
  ConfigMap: k8s.V1ConfigMap;
  DaemonSet: k8s.V1DaemonSet;
  Deployment: k8s.V1Deployment;
  Event: k8s.CoreV1Event;
  Ingress: k8s.V1Ingress;
  Job: k8s.V1Job;
  LimitRange: k8s.V1LimitRange;
  Namespace: k8s.V1Namespace;
  Node: k8s.V1Node;
  PersistentVolume: k8s.V1PersistentVolume;
  PersistentVolumeClaim: k8s.V1PersistentVolumeClaim;
  Pod: k8s.V1Pod;
  ReplicaSet: k8s.V1ReplicaSet;
  RoleBinding: k8s.V1RoleBinding;
  Secret: k8s.V1Secret;
  Service: k8s.V1Service;
  StatefulSet: k8s.V1StatefulSet;
  StorageClass: k8s.V1StorageClass;
}

export type ObjectOf<Kind extends string> = Kind extends keyof Models
  ? KubeObject & Wire<Models[Kind]>
  : KubeObject;

/** Objects of one kind: in one namespace, or in all where none is given. */
export interface Collection<Kind extends string = string> {
  /** Not needed for well-known kinds. */
  readonly apiVersion?: string;
  readonly kind: Kind;
  readonly namespace?: string;
}

export interface ObjectRef<Kind extends string = string> extends Collection<Kind> {
  readonly name: string;
}

/** Where the API serves a kind. */
export interface Resource {
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespaced: boolean;
}

const namespaced = (apiVersion: string, plural: string): Resource => ({
  apiVersion,
  plural,
  namespaced: true,
});
const clusterWide = (apiVersion: string, plural: string): Resource => ({
  apiVersion,
  plural,
  namespaced: false,
});

/** Kinds that every API server has, so that nothing need be discovered. */
export const BUILT_IN_KINDS: ReadonlyMap<string, Resource> = new Map([
  ['APIService', clusterWide('apiregistration.k8s.io/v1', 'apiservices')],
  [
    'CertificateSigningRequest',
    clusterWide('certificates.k8s.io/v1', 'certificatesigningrequests'),
  ],
  ['ClusterRole', clusterWide('rbac.authorization.k8s.io/v1', 'clusterroles')],
  ['ClusterRoleBinding', clusterWide('rbac.authorization.k8s.io/v1', 'clusterrolebindings')],
  ['ConfigMap', namespaced('v1', 'configmaps')],
  ['CronJob', namespaced('batch/v1', 'cronjobs')],
  ['CustomResourceDefinition', clusterWide('apiextensions.k8s.io/v1', 'customresourcedefinitions')],
  ['DaemonSet', namespaced('apps/v1', 'daemonsets')],
  ['Deployment', namespaced('apps/v1', 'deployments')],
  ['Event', namespaced('v1', 'events')],
  ['Ingress', namespaced('networking.k8s.io/v1', 'ingresses')],
  ['IngressClass', clusterWide('networking.k8s.io/v1', 'ingressclasses')],
  ['Job', namespaced('batch/v1', 'jobs')],
  ['LimitRange', namespaced('v1', 'limitranges')],
  ['Namespace', clusterWide('v1', 'namespaces')],
  ['NetworkPolicy', namespaced('networking.k8s.io/v1', 'networkpolicies')],
  ['Node', clusterWide('v1', 'nodes')],
  ['PersistentVolume', clusterWide('v1', 'persistentvolumes')],
  ['PersistentVolumeClaim', namespaced('v1', 'persistentvolumeclaims')],
  ['Pod', namespaced('v1', 'pods')],
  ['ReplicaSet', namespaced('apps/v1', 'replicasets')],
  ['Role', namespaced('rbac.authorization.k8s.io/v1', 'roles')],
  ['RoleBinding', namespaced('rbac.authorization.k8s.io/v1', 'rolebindings')],
  ['Secret', namespaced('v1', 'secrets')],
  ['Service', namespaced('v1', 'services')],
  ['ServiceAccount', namespaced('v1', 'serviceaccounts')],
  ['StatefulSet', namespaced('apps/v1', 'statefulsets')],
  ['StorageClass', clusterWide('storage.k8s.io/v1', 'storageclasses')],
]);

/** The API versions of the custom kinds that the built-in layers bring. */
export const CUSTOM_KINDS: ReadonlyMap<string, string> = new Map([
  ['CephCluster', 'ceph.rook.io/v1'],
  ['CephObjectStore', 'ceph.rook.io/v1'],
  ['CiliumLoadBalancerIPPool', 'cilium.io/v2'],
]);

/** `Deployment argocd/argocd-server`. */
export function describeRef({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function refTo<Kind extends string>(kind: Kind, { metadata }: KubeObject): ObjectRef<Kind> {
  return { kind, namespace: metadata.namespace, name: metadata.name };
}

/** `Kind/namespace/name`, or `Kind/name`. */
export function subjectOf(
  kind: string,
  { namespace, name }: Pick<KubeObject['metadata'], 'namespace' | 'name'>,
): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}
