import { count, listOf } from '../../../base/text.ts';
import { makerOf } from '../../../converge/body.ts';
import { stepsOf } from '../../../model/steps/graph.ts';
import { hardeningParts } from '../../../model/topology/hardening.ts';
import type { Topology } from '../../../model/topology/topology.ts';
import { hostScriptSpec } from '../host-script.ts';
import { readyNodes } from '../nodes.ts';
import { fail, skip } from '../outcome.ts';
import { reportLines, runPods } from '../pods.ts';
import type { Scenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';

const UNCHECKED = 'a container has no audit system';

/** By tag, a script that asks the programs themselves, since another file may override ours. */
const CHECKS: Readonly<Record<string, string>> = {
  sshd: `
settings=$(sshd -T) || wrong 'sshd does not give its settings'
for name in passwordauthentication kbdinteractiveauthentication permitemptypasswords x11forwarding; do
  echo "$settings" | grep -qx "$name no" || wrong "sshd does not have $name no"
done
if echo "$settings" | grep -qx 'permitrootlogin yes'; then wrong 'sshd has permitrootlogin yes'; fi`,
  upgrades: `
command -v unattended-upgrade > /dev/null || wrong 'unattended-upgrades is not installed'
apt_value() { apt-config dump --format '%v' "$1"; }
for name in Update-Package-Lists Unattended-Upgrade; do
  [ "$(apt_value "APT::Periodic::$name")" = 1 ] || wrong "APT::Periodic::$name is not 1"
done
[ "$(apt_value Unattended-Upgrade::Automatic-Reboot)" = false ] || wrong 'upgrades may reboot it'
systemctl --quiet is-active apt-daily-upgrade.timer || wrong 'apt-daily-upgrade.timer is not active'`,
  audit: `
if systemd-detect-virt --quiet --container; then
  echo '${UNCHECKED}'
else
  systemctl --quiet is-active auditd || wrong 'auditd is not running'
  auditctl -l | grep -q cadastre || wrong "Cadastre's audit rules are not loaded"
fi`,
  fail2ban: `
fail2ban-client status sshd > /dev/null 2>&1 || wrong 'fail2ban does not watch sshd'`,
};

export const HOST_HARDENING: Scenario = {
  id: 'host-hardening',
  type: 'security',
  description: 'The declared hardening is in force on every host',
  addedLater: true,
  skipReason: (topology) =>
    hostParts(topology).length > 0 ? undefined : 'needs hardening of the hosts',
  async play(stage) {
    if (!hasBuiltInHardening(stage)) skip("the hardening step is not Cadastre's own");
    const parts = hostParts(stage.topology);
    const nodes = await readyNodes(stage);
    await stage.open('privileged');
    const script = [
      'status=0; wrong() { echo "$1"; status=1; }',
      ...parts.map((part) => CHECKS[part]),
      'exit $status',
    ].join('\n');
    const specs = nodes.map(({ name }) => hostScriptSpec(stage, name, script));
    const ends = await runPods(stage, 'inspector', specs);

    const failed = ends.filter(({ succeeded }) => !succeeded);
    if (failed.length > 0) {
      const hosts = listOf(failed.map(({ node }) => node));
      fail(`the hardening is not in force on ${hosts}`, failed.flatMap(reportLines));
    }
    const unaudited = ends.some(({ report }) => report.includes(UNCHECKED));
    const seen = unaudited ? parts.filter((part) => part !== 'audit') : parts;
    if (seen.length === 0) skip(UNCHECKED);
    const detail = `in force on ${count(nodes.length, 'host')}: ${listOf(seen)}`;
    return unaudited ? `${detail}; audit is left out, as ${UNCHECKED}` : detail;
  },
};

function hostParts(topology: Topology): string[] {
  return hardeningParts(topology).filter((part) => Object.hasOwn(CHECKS, part));
}

function hasBuiltInHardening({ topology, catalog, venue: { root } }: Stage): boolean {
  return stepsOf(topology, catalog).some(
    (step) => step.kind === 'hardening' && makerOf(step, root).kind === 'built-in',
  );
}
