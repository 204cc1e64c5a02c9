# Refuses the pod of the Job with which kubeadm tests a cluster before an upgrade.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-health-check
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  validations:
    - expression: "!object.metadata.name.startsWith('upgrade-health-check')"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-health-check
spec:
  policyName: no-health-check
  validationActions: [Deny]
