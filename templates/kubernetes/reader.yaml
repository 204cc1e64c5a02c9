# The least that `status`, `refresh`, `discover` and `preview` need. It changes nothing and reads no Secret.
# Add a `get` rule for each other kind that a signal in your cadastre.yaml names.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cadastre-reader
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cadastre-reader
rules:
  # Nodes and their roles; the exposition mode.
  - apiGroups: [""]
    resources: [nodes, services]
    verbs: [list]
  # The layers' signals. Listing Deployments counts Ceph's OSDs.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get]
  - apiGroups: [monitoring.coreos.com]
    resources: [prometheuses]
    verbs: [get]
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters]
    verbs: [get]
  - apiGroups: [ceph.rook.io]
    resources: [cephclusters, cephobjectstores]
    verbs: [get]
  # A signal; the storage backend.
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list]
  # The exposition range.
  - apiGroups: [cilium.io]
    resources: [ciliumloadbalancerippools]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cadastre-reader
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cadastre-reader }
subjects:
  - { kind: ServiceAccount, name: cadastre-reader, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cadastre-reader
  namespace: kube-system
rules:
  # The marker, which says whose cluster this is; and, for `discover`, kubeadm's subnets and endpoint.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cadastre, kubeadm-config]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cadastre-reader
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: cadastre-reader }
subjects:
  - { kind: ServiceAccount, name: cadastre-reader, namespace: kube-system }
