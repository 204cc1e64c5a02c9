# A container has no audit system of its own.
hardening_parts: >-
  {{ ([hardening_upgrades] if 'upgrades' in plan.hardening else [])
     + ([hardening_audit] if 'audit' in plan.hardening and not host.container else []) }}
# fail2ban.yaml registers hardening_fail2ban.
hardening_missing: >-
  {{ hardening_parts | rejectattr('program', 'in', host.programs) | map(attribute='package') | list
     + hardening_fail2ban.missing | default([]) }}
hardening_groups: >-
  {{ hardening_parts | map(attribute='group') | list + ([hardening_fail2ban_group] if 'fail2ban' in plan.hardening else []) }}

hardening_upgrades:
  program: unattended-upgrade
  package: unattended-upgrades
  group:
    name: unattended-upgrades
    files:
      # It never reboots a node, which nobody has drained.
      - path: /etc/apt/apt.conf.d/90cadastre
        content: |
          APT::Periodic::Update-Package-Lists "1";
          APT::Periodic::Unattended-Upgrade "1";
          Unattended-Upgrade::Automatic-Reboot "false";

hardening_watched: [/etc/passwd, /etc/shadow, /etc/sudoers, /etc/sudoers.d, /etc/ssh, /etc/kubernetes, /etc/containerd]
hardening_audit:
  program: auditd
  package: auditd
  group:
    name: auditd
    files:
      - path: /etc/audit/rules.d/cadastre.rules
        mode: "0640"
        content: |
          {% for path in hardening_watched %}
          -w {{ path }} -p wa -k cadastre
          {% endfor %}
    load: augenrules --load
    detail: load auditd's rules

hardening_never_banned_file: /var/lib/cadastre/never-banned
hardening_node_addresses: >-
  {{ plan.hosts.values() | selectattr('address', 'defined') | map(attribute='address') | select | list
     + plan.hosts.values() | selectattr('answers') | map(attribute='addresses') | flatten | map(attribute='address') | list }}
hardening_fail2ban_group:
  name: fail2ban
  files:
    # It is read after jail.local. ignoreip and the limits are left for the site to set.
    - path: /etc/fail2ban/jail.d/cadastre.local
      content: |
        [sshd]
        enabled = true
        backend = systemd
        port = {{ hardening_fail2ban.ports | default([]) | join(',') }}
        banaction = iptables-multiport
        ignorecommand = grep -qxF "<ip>" {{ hardening_never_banned_file }}
  service: fail2ban
  # The service counts as started before its jails are.
  load: for attempt in $(seq 30); do fail2ban-client status sshd && exit; sleep 1; done; exit 1

hardening_sshd_file: /etc/ssh/sshd_config.d/00-cadastre.conf
hardening_sshd_group:
  name: sshd
  files:
    - path: "{{ hardening_sshd_file }}"
      validate: sshd -t -f %s
      content: |
        PasswordAuthentication no
        KbdInteractiveAuthentication no
        PermitEmptyPasswords no
        PermitRootLogin {{ hardening_root_login }}
        X11Forwarding no
  # Where sshd is started by its socket, it may not be running.
  load: systemctl try-reload-or-restart ssh
  detail: reload sshd
# Root keeps its keys, and a stricter rule stays as it is. key-login.yaml registers hardening_login.
hardening_root_login: >-
  {{ hardening_login.stdout | regex_search('(?<=permitrootlogin )(no|forced-commands-only)') | default('prohibit-password', true) }}
# `-S none` makes a connection of its own, and does not ride on the one that is open.
hardening_fresh_key_login: >-
  -S none -o PreferredAuthentications=publickey {{ hostvars[inventory_hostname].ansible_ssh_extra_args | default('') }}
