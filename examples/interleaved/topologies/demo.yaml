catalog:
  terrain: cloud
layers: [gateway-snat]
exposition:
  mode: none
vars:
  cloud_api: http://127.0.0.1:8750
  cloud_ip_count: 3
