# Carries out the plan that survey.yaml made. Each play runs on the hosts that the plan lists for it; `!all` is the
# pattern for none. Ansible reads an included role only when a host gets there, and an imported one at every start.

# First, because kubeadm neither joins nor upgrades beside a dead etcd member.
- name: Forget the nodes that are gone
  hosts: "{{ hostvars.localhost.plan.leader if hostvars.localhost.plan.departed | default([]) else '!all' }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: retire
      retire_nodes: "{{ plan.departed }}"

- name: Undo what was cut short
  ansible.builtin.import_playbook: start-over.yaml

- name: Prepare the hosts
  hosts: "{{ hostvars.localhost.plan.active | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  vars_files: [../roles/bridge/vars/main.yaml]
  vars:
    host_files_later: "{{ bridge_groups if bridge_is_foreseen else [] }}"
  roles:
    - node

# A change that stops one API server or balancer must not reach the next.
- name: Prepare the control plane
  hosts: "{{ hostvars.localhost.plan.controls | default('!all', true) }}"
  serial: "{{ '100%' if hostvars.localhost.plan.init | default(false) else 1 }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    # A change of policy takes a snapshot first, with the etcd role's service.
    - etcd
    - apiserver
    - balancer

# After the balancer, so that a running cluster is not sent to an address that nothing holds.
- name: Make the API's name resolve
  hosts: "{{ hostvars.localhost.plan.active | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Name it
      ansible.builtin.import_role:
        name: node
        tasks_from: endpoint.yaml

- name: Found the cluster
  hosts: "{{ hostvars.localhost.plan.found | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Initialise and mark it
      ansible.builtin.import_role:
        name: kubeadm
        tasks_from: init.yaml

# Before upgrades and joins, which read their settings from the cluster.
- name: Apply changed settings
  ansible.builtin.import_playbook: reconfigure.yaml
  vars:
    reconfigure_stage: apply

- name: Upgrade, one node at a time
  hosts: "{{ hostvars.localhost.plan.upgrade | default('!all', true) }}"
  serial: 1
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Upgrade
      ansible.builtin.include_role:
        name: kubeadm
        tasks_from: upgrade.yaml

- name: Settle the settings of the upgraded nodes
  ansible.builtin.import_playbook: reconfigure.yaml
  vars:
    reconfigure_stage: upgraded

- name: Join control nodes, one at a time
  hosts: "{{ hostvars.localhost.plan.join_control | default('!all', true) }}"
  serial: 1
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Join
      ansible.builtin.include_role:
        name: kubeadm
        tasks_from: join.yaml

- name: Join workers
  hosts: "{{ hostvars.localhost.plan.join_workers | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Join
      ansible.builtin.include_role:
        name: kubeadm
        tasks_from: join.yaml

- name: Settle the API's address
  hosts: "{{ hostvars.localhost.plan.settle | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Point the name at the control node that stays
      ansible.builtin.include_role:
        name: node
        tasks_from: endpoint.yaml
      vars:
        node_endpoint_address: "{{ plan.endpoint.final_address }}"
      when: plan.endpoint.address != plan.endpoint.final_address

    - name: Give kube-vip its lasting credentials
      ansible.builtin.include_role:
        name: balancer
        tasks_from: kube-vip.yaml
      when: "'control' in host.roles and not host.member and cadastre.internal.balancer.kube_vip"

- name: Finish the cluster
  hosts: "{{ hostvars.localhost.plan.finisher | default('!all') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Fetch the kubeconfig
      ansible.builtin.include_role:
        name: kubeconfig
      vars:
        kubeconfig_settled: true

    - name: Label and taint the nodes
      ansible.builtin.command:
        argv: "{{ kubectl.split() + item }}"
      loop: "{{ plan | cadastre_mark_commands }}"
      changed_when: true

    - name: Install Cilium
      ansible.builtin.include_role:
        name: cilium
      # A change to it restarts the agent of every node.
      when: cadastre.topology.network.cni == 'cilium' and 'limit' not in plan.left_out | map(attribute='reason')

- name: Route the bridges
  hosts: >-
    {{ hostvars.localhost.plan.active | default('!all', true)
       if cadastre.topology.network.cni | default('') == 'bridge' and not install_bridges_are_sound else '!all' }}
  vars:
    install_bridges_are_sound: >-
      {{ hostvars.localhost.plan.active | default([]) | map('extract', hostvars, ['host_files_result', 'later_are_sound'])
         | map('default', false) | list is all }}
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - bridge

- name: Wait for the nodes, then remove those that retire
  hosts: "{{ hostvars.localhost.plan.finisher | default('!all') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Wait until every node is Ready
      cadastre_command:
        argv: "{{ kubectl.split() + ['wait', '--for=condition=Ready', install_timeout, 'node'] + install_awaited }}"
      # An upgrade or a rollout waits for its own node, and the step's gate looks at all of them again.
      when: install_awaited | length > 0
      vars:
        install_timeout: --timeout={{ node_ready_timeout | default(600) }}s
        install_awaited: "{{ plan | cadastre_awaited_nodes }}"
      changed_when: false

    - name: Begin and end maintenance
      ansible.builtin.include_role:
        name: maintenance
      when: (plan | cadastre_maintenance).values() | select | list | length > 0

    - name: Retire
      ansible.builtin.include_role:
        name: retire
      vars:
        retire_nodes: "{{ plan.retire }}"
      when: plan.retire | length > 0

- name: Reset the retired hosts
  hosts: "{{ hostvars.localhost.plan.reset | default([]) | difference(hostvars.localhost.retire_postponed | default([])) | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - reset

- name: Drop the routes to them
  hosts: "{{ hostvars.localhost.plan.active | default('!all', true) if hostvars.localhost.plan.retire | default([]) else '!all' }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Route the bridges
      ansible.builtin.include_role:
        name: bridge
      when: cadastre.topology.network.cni == 'bridge'

# Last, so that a broken network never stands in the way of the change that mends it.
- name: Check the pod network
  hosts: "{{ hostvars.localhost.plan.active | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - role: pod_network
      when: hostvars[plan.finisher].pod_network_timeout | default(1) | int > 0
