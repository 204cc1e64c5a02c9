// The keys of the labels, taints and annotations that kubeadm and Cadastre put on a Node.

/** The key of the label, and of the taint, that kubeadm gives a control node. */
export const CONTROL_KEY = 'node-role.kubernetes.io/control-plane';

/** The label that keeps load balancers away from a node. kubeadm gives it to a control node. */
export const NO_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** The labels by which Cadastre shows the other roles. */
export const ROLE_LABELS = {
  worker: 'node-role.kubernetes.io/worker',
  storage: 'node-role.kubernetes.io/storage',
} as const;

/** The prefix of the taints and annotations that Cadastre sets for its own use. */
export const OWN_PREFIX = 'cadastre/';

/** The annotations that say what Cadastre did to a Node, so that it undoes nothing else. */
export const OWN_ANNOTATIONS = {
  labels: 'cadastre/labels',
  taints: 'cadastre/taints',
  /** A cordon without it is a person's. */
  cordoned: 'cadastre/cordoned',
  drained: 'cadastre/drained',
} as const;
