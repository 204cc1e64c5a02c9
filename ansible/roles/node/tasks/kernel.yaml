- name: Load the kernel modules at boot
  ansible.builtin.copy:
    content: "{{ node_modules | join('\n') }}\n"
    dest: /etc/modules-load.d/cadastre.conf
    mode: "0644"
  when: node_modules | length > 0

- name: Load them now
  ansible.builtin.command: modprobe --all {{ node_modules | join(' ') }}
  when: node_modules | difference(host.features) | length > 0
  changed_when: true

- name: Forward and filter the pods' traffic
  ansible.builtin.copy:
    content: |
      net.ipv4.ip_forward = 1
      net.bridge.bridge-nf-call-iptables = 1
    dest: /etc/sysctl.d/90-cadastre.conf
    mode: "0644"
  register: node_sysctl

- name: Apply that now
  ansible.builtin.command: sysctl --load=/etc/sysctl.d/90-cadastre.conf
  when: node_sysctl.changed or not host.member
  changed_when: true

# Masking the target covers fstab, swap partitions found by type, and zram alike.
- name: Turn swap off for good
  ansible.builtin.shell: swapoff --all && systemctl mask swap.target
  when: host.swap
  changed_when: true
