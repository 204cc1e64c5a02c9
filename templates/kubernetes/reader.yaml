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
---
# For hand edits: the kinds that charts install, and the records that `up` leaves in kube-system.
# It reads every ConfigMap. Without this role and its binding, hand edits are not watched.
# `get` shows no more than `list`, and lets a signal name these kinds too.
# Add a `list` rule for each other kind that your charts install. Never add Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cadastre-reader-objects
rules:
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - limitranges
      - namespaces
      - persistentvolumeclaims
      - persistentvolumes
      - resourcequotas
      - serviceaccounts
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [daemonsets, statefulsets]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list]
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      - mutatingwebhookconfigurations
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - validatingwebhookconfigurations
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses, ingresses, networkpolicies]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: [get, list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers]
    verbs: [get, list]
  # The custom kinds of the built-in layers.
  - apiGroups: [ceph.rook.io]
    resources: [cephblockpools, cephclusters, cephobjectstores]
    verbs: [get, list]
  - apiGroups: [csi.ceph.io]
    resources: [drivers, operatorconfigs]
    verbs: [get, list]
  - apiGroups: [monitoring.coreos.com]
    resources: [alertmanagers, podmonitors, prometheuses, prometheusrules, servicemonitors]
    verbs: [get, list]
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cadastre-reader-objects
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cadastre-reader-objects }
subjects:
  - { kind: ServiceAccount, name: cadastre-reader, namespace: kube-system }
---
# For `impact`: what runs where. A pod shows its plain environment variables, as its Deployment does.
# Without this role and its binding, the impact of a change to the nodes is unknown.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cadastre-reader-impact
rules:
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims, persistentvolumes, pods, resourcequotas]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, replicasets, statefulsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes]
    verbs: [list]
  - apiGroups: [postgresql.cnpg.io]
    resources: [clusters]
    verbs: [list]
  # Before an upgrade: which APIs are served, and which deprecated ones are in use.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cadastre-reader-impact
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cadastre-reader-impact }
subjects:
  - { kind: ServiceAccount, name: cadastre-reader, namespace: kube-system }
