etcd_units:
  /etc/cadastre/etcd-snapshot.py: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/module_utils/cadastre_etcd.py', rstrip=false) }}"
  /etc/systemd/system/cadastre-etcd-snapshot.service: |
    [Unit]
    Description=Snapshot of etcd

    [Service]
    Type=oneshot
    UMask=0077
    ExecStart=python3 -I /etc/cadastre/etcd-snapshot.py {{ etcd_snapshot_folder }} {{ etcd_snapshots_kept }}
  /etc/systemd/system/cadastre-etcd-snapshot.timer: |
    [Unit]
    Description=Regular snapshots of etcd

    [Timer]
    OnCalendar={{ etcd_snapshot_schedule }}
    RandomizedDelaySec=10min

    [Install]
    WantedBy=timers.target
