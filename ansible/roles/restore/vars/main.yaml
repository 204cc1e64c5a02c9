# Beside etcd's data, so that `down` removes what a killed run has left.
restore_archive: /var/lib/etcd/cadastre-transfer/archive.tar.gz
restore_request:
  control_label: "{{ cadastre.internal.marks.control }}"
  name: "{{ inventory_hostname }}"
  archive: "{{ restore_archive }}"
  members: "{{ dict(plan.restored | zip(plan.restored | map('extract', plan.hosts, 'address'))) }}"
  etcd_version: "{{ cadastre_restore.etcd_version }}"
  # What is added to the snapshot's revision, and the least that comes of it.
  bump: "{{ cadastre_restore.bump }}"
  revision: "{{ cadastre_restore.revision }}"
  timeout: "{{ apiserver_restart_timeout | default(300) | int }}"
