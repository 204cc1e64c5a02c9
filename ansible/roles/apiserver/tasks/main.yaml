- name: Check the level of Pod Security
  ansible.builtin.fail:
    msg: "apiserver_pod_security is {{ apiserver_pod_security }}. Set it to privileged, baseline or restricted."
  when: "'pod-security' in plan.hardening and apiserver_pod_security not in ['privileged', 'baseline', 'restricted']"

- name: Make the API server's folder
  ansible.builtin.file:
    path: /etc/kubernetes/cadastre
    state: directory
    mode: "0700"
  when: not host.member or host.policy is none

- name: Keep the policies that the API server runs on
  ansible.builtin.shell:
    chdir: /etc/kubernetes/cadastre
    cmd: mkdir {{ apiserver_former }} && cp -p {{ apiserver_files | join(' ') }} {{ apiserver_former }}
    creates: "{{ apiserver_former }}"
  when: apiserver_restarts

- name: Write its audit and admission policies
  ansible.builtin.copy:
    content: "{{ apiserver_files[item] | to_nice_json }}\n"
    dest: /etc/kubernetes/cadastre/{{ item }}
    mode: "0600"
  loop: "{{ apiserver_files | list }}"

- name: Restart the API server on them, or else on the former ones
  ansible.builtin.shell: |
    set -e
    restart_on() {
      sed --in-place "s,cadastre/policy: .*,cadastre/policy: $1," /etc/kubernetes/manifests/kube-apiserver.yaml
      deadline=$(($(date +%s) + $2))
      while [ "$(date +%s)" -lt $deadline ]; do
        state=$({{ kubectl }} --namespace=kube-system --request-timeout=5s get pod kube-apiserver-{{ inventory_hostname }} \
          --output='jsonpath={.metadata.annotations.cadastre/policy} {.status.containerStatuses[0].ready}' 2>/dev/null) || true
        [ "$state" != "$1 true" ] || return 0
        sleep 2
      done
      return 1
    }
    if ! restart_on {{ apiserver_policy }} {{ apiserver_restart_timeout | int }}; then
      echo 'The API server did not start on the new policies. Correct the apiserver_* variables.' >&2
      cp -p {{ apiserver_former }}/* /etc/kubernetes/cadastre
      restart_on {{ host.policy | quote }} 300 && echo 'It runs on its former ones again.' >&2
      exit 1
    fi
    rm -r {{ apiserver_former }}
  when: apiserver_restarts
  changed_when: true
