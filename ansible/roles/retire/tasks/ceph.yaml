# Rook ties a monitor to its node, and gives a lone one no disruption budget.
- name: List the node's monitors
  ansible.builtin.command: "{{ retire_rook }} get deployments --selector=app=rook-ceph-mon --output=json"
  register: retire_all_monitors
  changed_when: false

- name: Keep a node that Ceph's quorum cannot do without
  when: retire_node.reason == 'retired' and retire_monitors | length > 0
  block:
    - name: Ask Ceph whether they may stop
      ansible.builtin.command: "{{ retire_ceph }} mon ok-to-stop {{ retire_monitors | map('quote') | join(' ') }}"
      register: retire_quorum
      failed_when: false
      changed_when: false

    - name: Keep the node until they may
      ansible.builtin.fail:
        msg: >-
          {{ retire_node.name }} stays, since Ceph cannot do without its monitor: {{ retire_quorum.stderr }}
          Give Ceph three monitors with "up --to ceph", then run up again.
      when: retire_quorum.rc != 0

- name: List the node's OSDs
  ansible.builtin.command: >-
    {{ retire_rook }} get deployments --selector={{ retire_osd_selector }}
    --output=jsonpath={.items[*].metadata.labels.ceph-osd-id}
  register: retire_osds
  changed_when: false

- name: Empty and remove them
  when: retire_osds.stdout | length > 0
  block:
    - name: Mark them out, so that Ceph moves their data
      ansible.builtin.command: "{{ retire_ceph }} osd out {{ retire_osds.stdout }}"
      changed_when: true

    - name: Wait until Ceph says that they are safe to destroy
      ansible.builtin.command: "{{ retire_ceph }} osd safe-to-destroy {{ retire_osds.stdout }}"
      register: retire_verdict
      until: retire_verdict.rc == 0
      retries: "{{ 1 if cadastre.stops_at_ceph else [retire_ceph_timeout | int // 10, 1] | max }}"
      delay: 10
      ignore_errors: true
      changed_when: false

    - name: Keep the node until it does
      ansible.builtin.fail:
        msg: >-
          {{ retire_node.name }} stays, since Ceph does not call its OSDs safe to destroy: {{ retire_verdict.stderr }}
          Run up again when the data has moved. If it has nowhere to go, declare another storage node and run
          "up --to ceph" first.
      when: retire_verdict.rc != 0

    # Cordoned first, so that Rook does not start them again.
    - name: Stop them
      ansible.builtin.shell: |
        set -e
        {{ kubectl ~ ' cordon ' ~ retire_node.name if retire_node.registered else '' }}
        {{ retire_rook }} scale deployments --selector={{ retire_osd_selector }} --replicas=0
      changed_when: true

    - name: Purge them
      ansible.builtin.command: "{{ retire_ceph }} osd purge {{ item }} --yes-i-really-mean-it"
      loop: "{{ retire_osds.stdout.split() }}"
      register: retire_purged
      # Ceph refuses until it has seen the OSD go down.
      until: retire_purged is succeeded
      retries: 30
      delay: 5
      changed_when: true

    - name: Delete their Deployments
      ansible.builtin.command: "{{ retire_rook }} delete deployments --selector={{ retire_osd_selector }}"
      changed_when: true
