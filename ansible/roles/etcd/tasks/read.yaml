- name: List the snapshots
  ansible.builtin.raw: >-
    folder={{ etcd_snapshot_folder | quote }}; { [ ! -e "$folder" ] || ls -1 "$folder"; } &&
    echo "cadastre-marker: $(cat {{ cadastre.internal.marker_path }} 2>/dev/null)" &&
    echo "cadastre-snapshots: $(date +%s) $(systemctl show --property=Result --value cadastre-etcd-snapshot.service)"
  register: etcd_listing
  changed_when: false
  failed_when: false
  ignore_errors: true # noqa: ignore-errors
  ignore_unreachable: true

- name: Publish them
  ansible.builtin.set_stats:
    data:
      snapshots:
        - host: "{{ inventory_hostname }}"
          output: "{{ etcd_listing.stdout | default('') }}"
          error: "{{ etcd_listing.stderr | default('') ~ etcd_listing.msg | default('') }}"
