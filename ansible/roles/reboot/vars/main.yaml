reboot_asks_ceph: "{{ cadastre_reboot.has_ceph and reboot_ceph_timeout | int > 0 }}"
