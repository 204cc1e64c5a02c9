# Hands a snapshot of etcd and the cluster's keys to Cadastre, which listens on `cadastre_backup.socket`.
- name: Survey and plan
  ansible.builtin.import_playbook: survey.yaml
  vars:
    purpose: fetch

- name: Back the cluster up
  hosts: "{{ hostvars.localhost.plan.leader | default('!all') }}"
  gather_facts: false
  become: true
  vars:
    # Beside etcd's data, so that `down` removes what a killed run has left.
    backup_archive: /var/lib/etcd/cadastre-transfer/archive.tar.gz
  tasks:
    - name: Preflight
      ansible.builtin.fail:
        msg: "{{ plan | cadastre_backup_problems | join(' ') }}"
      when: plan | cadastre_backup_problems | length > 0

    - name: Take it to the control machine
      block:
        - name: Take a snapshot of etcd, and check it
          cadastre_backup:
            archive: "{{ backup_archive }}"
          register: backup_packed

        - name: Fetch it with the cluster's keys
          cadastre_transfer:
            direction: from-host
            path: "{{ backup_archive }}"
            socket: "{{ cadastre_backup.socket }}"

      always:
        - name: Remove the host's copy
          ansible.builtin.file:
            path: "{{ backup_archive | dirname }}"
            state: absent
          changed_when: false

    - name: Describe the cluster
      ansible.builtin.set_stats:
        data:
          cadastre_notices: "{{ backup_packed.notices }}"
          backup:
            node: "{{ inventory_hostname }}"
            etcd: "{{ backup_packed.etcd }}"
            cluster: "{{ plan.cluster | combine({'nodes': plan.cluster.nodes | list}) }}"
