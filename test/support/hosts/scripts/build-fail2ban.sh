#!/bin/bash
# Usage: build-fail2ban.sh OUT. Makes OUT a flat apt repository with Debian 12's fail2ban and its reader of the journal.
# They are not in the hosts' system, so that the hardening has to install them.
set -euo pipefail
cd "$1"
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
mkdir -p apt/lists/partial apt/archives/partial
echo "deb $mirror bookworm main" >apt/sources.list
private=(
  -qq -o Dir::Etc::SourceList="$1/apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$1/apt/lists"
  -o Dir::State::Status=/dev/null -o Dir::Cache="$1/apt" -o Acquire::Languages=none -o APT::Sandbox::User=root
)
apt-get "${private[@]}" update
apt-get "${private[@]}" download fail2ban python3-systemd
rm -r apt
for package in *.deb; do
  dpkg-deb --field "$package"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$package" "$(stat --format=%s "$package")" \
    "$(sha256sum <"$package" | cut -d' ' -f1)"
done >Packages
