retire_namespace: "{{ cadastre.internal.rook_namespace }}"
retire_rook: "{{ kubectl }} --namespace={{ retire_namespace }}"
retire_ceph: >-
  {{ retire_rook }} exec deployment/rook-ceph-operator --
  ceph --conf=/var/lib/rook/{{ retire_namespace }}/{{ retire_namespace }}.config --connect-timeout=10
# Rook writes a host's dots as dashes.
retire_osd_selector: "app=rook-ceph-osd,topology-location-host={{ retire_node.name | replace('.', '-') }}"
retire_monitors: >-
  {{ (retire_all_monitors.stdout | from_json)['items']
     | selectattr('spec.template.spec.nodeSelector', 'defined')
     | selectattr('spec.template.spec.nodeSelector', 'eq', {'kubernetes.io/hostname': retire_node.name})
     | map(attribute='metadata.labels.mon') | list }}
retire_stays: "{{ retire_node.name in hostvars.localhost.retire_postponed | default([]) }}"
