# Where cloud-init manages /etc/hosts, it writes the file from its template at every boot.
- name: Name the API in the hosts file
  ansible.builtin.lineinfile:
    path: "{{ item }}"
    search_string: "# cadastre: the Kubernetes API"
    line: "{{ node_endpoint_address }} {{ plan.endpoint.name }} # cadastre: the Kubernetes API"
    state: "{{ 'present' if plan.endpoint.in_hosts_file else 'absent' }}"
  loop: "{{ host.hosts_files }}"
  register: node_hosts_file

- name: Restart the network pods, which keep a copy of that file
  ansible.builtin.command: >-
    {{ kubectl }} --namespace=kube-system delete pod --wait=false --field-selector=spec.nodeName={{ inventory_hostname }}
    --selector='k8s-app in (kube-proxy, cilium)'
  delegate_to: "{{ plan.leader }}"
  when: node_hosts_file.changed and (host.member or node_endpoint_address != plan.endpoint.address)
  changed_when: true
