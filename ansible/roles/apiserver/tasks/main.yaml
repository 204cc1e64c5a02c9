- name: Make the API server's folder
  ansible.builtin.file:
    path: /etc/kubernetes/cadastre
    state: directory
    mode: "0700"
  when: not host.member or host.policy is none

- name: Write its audit and admission policies
  ansible.builtin.copy:
    content: "{{ apiserver_files[item] | to_nice_json }}\n"
    dest: /etc/kubernetes/cadastre/{{ item }}
    mode: "0600"
  loop: "{{ apiserver_files | list }}"

- name: Restart the API servers on the new policy, one at a time
  ansible.builtin.shell: |
    set -e
    sed --in-place 's,cadastre/policy: .*,cadastre/policy: {{ apiserver_policy }},' /etc/kubernetes/manifests/kube-apiserver.yaml
    for _ in $(seq 150); do
      state=$({{ kubectl }} --namespace=kube-system --request-timeout=5s get pod kube-apiserver-{{ inventory_hostname }} \
        --output='jsonpath={.metadata.annotations.cadastre/policy} {.status.containerStatuses[0].ready}') || true
      [ "$state" != '{{ apiserver_policy }} true' ] || exit 0
      sleep 2
    done
    echo 'The API server did not come back. See its log in /var/log/pods.' >&2
    exit 1
  throttle: 1
  when: host.member and host.policy not in [none, apiserver_policy]
  changed_when: true
