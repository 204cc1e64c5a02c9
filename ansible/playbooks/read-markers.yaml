# Publishes the marker of each host in `cadastre_hosts`. It changes nothing, and needs neither Python nor root.
- name: Read the hosts' markers
  hosts: "{{ cadastre_hosts | default('!all') }}"
  remote_user: "{{ cadastre_user | default(none) }}"
  gather_facts: false
  become: false
  tasks:
    - name: Read the marker
      ansible.builtin.raw: >-
        if [ -e {{ cadastre_marker_path }} ] || { [ -d {{ cadastre_marker_folder }} ] && [ ! -x {{ cadastre_marker_folder }} ]; };
        then echo {{ cadastre_marker_prefix }} && cat {{ cadastre_marker_path }}; fi
      vars:
        cadastre_marker_folder: "{{ cadastre_marker_path | dirname }}"
      register: cadastre_marker
      check_mode: false
      changed_when: false
      failed_when: false
      ignore_unreachable: true

    - name: Publish it
      ansible.builtin.set_stats:
        data:
          markers:
            - host: "{{ inventory_hostname }}"
              read: "{{ cadastre_marker.rc | default(1) == 0 }}"
              output: "{{ cadastre_marker.stdout | default('') }}"
              error: "{{ cadastre_marker.stderr | default('') ~ cadastre_marker.msg | default('') }}"
