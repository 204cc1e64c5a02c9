retire_rook: "{{ kubectl }} --namespace=rook-ceph"
retire_ceph: >-
  {{ retire_rook }} exec deployment/rook-ceph-operator --
  ceph --conf=/var/lib/rook/rook-ceph/rook-ceph.config --connect-timeout=10
# Rook writes a host's dots as dashes.
retire_osd_selector: "app=rook-ceph-osd,topology-location-host={{ retire_node.name | replace('.', '-') }}"
