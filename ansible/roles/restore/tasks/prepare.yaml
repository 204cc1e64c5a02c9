- name: Install and set up the node
  ansible.builtin.import_role:
    name: node

- name: Write the API server's policies
  ansible.builtin.import_role:
    name: apiserver

- name: Choose the balancer's files
  ansible.builtin.import_role:
    name: balancer
    tasks_from: plan.yaml

- name: Set up the balancer
  ansible.builtin.import_role:
    name: balancer

- name: Make the API's name resolve
  ansible.builtin.import_role:
    name: node
    tasks_from: endpoint.yaml
