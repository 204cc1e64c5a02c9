# Publishes the names of the snapshots of etcd on each host in `cadastre_hosts`. It changes nothing.
- name: Read the snapshots of etcd
  hosts: "{{ cadastre_hosts | default('!all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Read
      ansible.builtin.import_role:
        name: etcd
        tasks_from: read.yaml
