# Under pod-security, the level enforced in a namespace that has no label of its own.
apiserver_pod_security: baseline
apiserver_exempt_namespaces: [kube-system]
