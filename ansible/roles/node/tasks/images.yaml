- name: List the image archives
  ansible.builtin.find:
    paths: ["{{ [cadastre.root, node_air_gap.images] | path_join }}"]
    patterns: ["*.tar"]
    file_type: any
    follow: true
    get_checksum: true
  register: node_archives
  delegate_to: localhost
  run_once: true
  vars:
    ansible_become: false

- name: Import those that this host lacks
  vars:
    node_control_only: "{{ '^$' if 'control' in host.roles else '/(kube-(apiserver|controller|scheduler|vip)|etcd)[^/]*$' }}"
    node_lacking: >-
      {{ node_archives.files | rejectattr('checksum', 'in', host.images) | rejectattr('path', 'search', node_control_only)
         | sort(attribute='path') }}
  when: node_lacking | length > 0
  block:
    - name: Copy the archives
      ansible.builtin.copy:
        src: "{{ item.path }}"
        dest: /var/lib/containerd/cadastre-incoming/
        mode: "0600"
      loop: "{{ node_lacking }}"
      loop_control:
        label: "{{ item.path | basename }}"

    # The record lives in containerd's own folder, so that it goes whenever the images do.
    - name: Load them into containerd
      ansible.builtin.shell:
        chdir: /var/lib/containerd
        cmd: |
          set -e
          mkdir -p cadastre-imported
          {% for archive in node_lacking %}
          ctr --namespace=k8s.io images import cadastre-incoming/{{ archive.path | basename | quote }}
          touch cadastre-imported/{{ archive.checksum }}
          {% endfor %}
          rm -r cadastre-incoming
      changed_when: true
