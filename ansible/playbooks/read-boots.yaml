# Publishes which boot each host in `cadastre_hosts` is in, and whether it asks for another. It changes nothing, and
# needs neither Python nor root.
- name: Read the hosts' boots
  hosts: "{{ cadastre_hosts | default('!all') }}"
  gather_facts: false
  become: false
  tasks:
    - name: Read the boot
      ansible.builtin.raw: >-
        echo "cadastre-boot: boot=$(cat /proc/sys/kernel/random/boot_id) machine=$(cat /etc/machine-id)
        asks=$([ -e /run/reboot-required ] && echo yes || echo no)"
      register: cadastre_boot
      check_mode: false
      changed_when: false
      failed_when: false
      ignore_unreachable: true

    - name: Publish it
      ansible.builtin.set_stats:
        data:
          boots:
            - host: "{{ inventory_hostname }}"
              output: "{{ cadastre_boot.stdout | default('') }}"
              error: "{{ cadastre_boot.stderr | default('') ~ cadastre_boot.msg | default('') }}"
