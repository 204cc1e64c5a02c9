# A systemd calendar expression.
etcd_snapshot_schedule: "*-*-* 00/6:00"
etcd_snapshots_kept: 12
etcd_snapshot_folder: /var/backups/etcd
