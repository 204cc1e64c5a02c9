reset_keeps_etcd: false
