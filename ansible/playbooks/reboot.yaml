# One stage of one node's reboot. core/converge/reboot/turn.ts calls the stages in order, with `cadastre_reboot` set:
#   stage       the tasks to run: check, drain, restart or settle
#   host        the host that runs them
#   node        the name of the Node that is rebooted
#   boot        the boot that it is to leave
#   is_control  whether it has a member of etcd
#   has_ceph    whether Rook runs Ceph in the cluster
#   is_open     whether pods may be scheduled on it
- name: Reboot a node
  hosts: "{{ cadastre_reboot.host | default('!all') }}"
  gather_facts: false
  become: true
  vars:
    kubectl: >-
      kubectl --kubeconfig=/etc/kubernetes/admin.conf --tls-server-name=kubernetes
      --server=https://127.0.0.1:{{ cadastre.topology.network.control_plane_port }}
  tasks:
    - name: Begin the stage {{ cadastre_reboot.stage }}
      ansible.builtin.include_role:
        name: reboot
        tasks_from: "{{ cadastre_reboot.stage }}.yaml"
