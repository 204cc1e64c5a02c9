- name: Install unattended-upgrades
  ansible.builtin.apt:
    name: unattended-upgrades
    update_cache: true
    lock_timeout: 300
  when: "'unattended-upgrade' not in host.programs"

- name: Run it daily, without rebooting a node that nobody drained
  ansible.builtin.copy:
    content: |
      APT::Periodic::Update-Package-Lists "1";
      APT::Periodic::Unattended-Upgrade "1";
      Unattended-Upgrade::Automatic-Reboot "false";
    dest: /etc/apt/apt.conf.d/90cadastre
    mode: "0644"
