// The labels and taints that follow from a node's roles.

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
