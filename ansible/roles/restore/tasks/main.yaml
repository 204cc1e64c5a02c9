- name: Replace etcd's data
  block:
    - name: Send the archive
      cadastre_transfer:
        direction: to-host
        path: "{{ restore_archive }}"
        socket: "{{ cadastre_restore.socket }}"

    - name: Make etcd's new data from the snapshot
      cadastre_restore: &restore_stage
        stage: unpack
        request: "{{ restore_request }}"
        settings: "{{ kubeadm_settings | to_json }}"
      environment: "{{ kubeadm_environment }}"

    - name: Stop the control plane
      cadastre_restore: {<<: *restore_stage, stage: stop}

    - name: Put the new data and the keys in place
      cadastre_restore: {<<: *restore_stage, stage: replace}

  always:
    - name: Remove the host's copy of the archive
      ansible.builtin.file:
        path: "{{ restore_archive | dirname }}"
        state: absent
      changed_when: false

- name: Start the control plane
  cadastre_restore: {<<: *restore_stage, stage: start}
  environment: "{{ kubeadm_environment }}"

- name: Wait until the API server has the restored data
  cadastre_restore: {<<: *restore_stage, stage: finish}
  environment: "{{ kubeadm_environment }}"

- name: Free the lock that the backup held
  ansible.builtin.command: "{{ kubectl }} --namespace=kube-system delete lease cadastre --ignore-not-found"
  run_once: true
  changed_when: false
