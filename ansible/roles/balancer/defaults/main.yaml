# kube-vip-lb masquerades traffic, so it needs the image that has iptables.
balancer_kube_vip_image: >-
  ghcr.io/kube-vip/kube-vip{{ '-iptables' if cadastre.internal.balancer.ipvs else '' }}:{{ cadastre.internal.kube_vip }}
# Must differ between two keepalived clusters on one network.
balancer_router_id: "{{ [plan.endpoint.address.split('.')[3] | int, 1] | max }}"
balancer_kubeconfig: admin.conf
