# Merged over Cadastre's own ClusterConfiguration, KubeletConfiguration and KubeProxyConfiguration when the cluster is
# made. Lists are added to.
kubeadm_cluster_configuration: {}
kubeadm_kubelet_configuration: {}
kubeadm_proxy_configuration: {}
kubeadm_drain_timeout: 600
