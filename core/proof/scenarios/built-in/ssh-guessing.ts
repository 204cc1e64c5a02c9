import { hardeningParts } from '../../../model/topology/hardening.ts';
import { hostScriptSpec } from '../host-script.ts';
import { readyNodes } from '../nodes.ts';
import { fail } from '../outcome.ts';
import { runPod } from '../pods.ts';
import type { Scenario } from '../scenario.ts';

// No password or key is tried: asking for an account that does not exist is a failed login. The ban
// is judged by what the connection meets, since fail2ban also lists one that its firewall refused.
const FAIL_LOGINS = `
address=$1
port=$(sshd -T | awk '$1 == "port" { print $2; exit }')
log_in() {
  ssh -F none -p "$port" -o BatchMode=yes -o ConnectTimeout=5 -o PreferredAuthentications=none \\
    -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -l "$SCENARIO" "$address" true 2>&1
}
stop() { echo "$1"; exit 1; }

fail2ban-client status sshd > /dev/null 2>&1 || stop 'fail2ban does not watch sshd'
# fail2ban may ban again for the last logins, which it has yet to read.
undo_within "$2" "for round in 1 2 3; do fail2ban-client set sshd unbanip $POD_IP; sleep 1; done"
failures=0
# A recent sshd hangs up by itself on such a client. Only a firewall stops the connection.
until log_in | grep -q 'connect to host'; do
  failures=$((failures + 1))
  [ "$failures" -lt 20 ] || stop "sshd still answers after $failures failed logins"
  sleep 1
done
[ "$failures" -gt 0 ] || stop 'a pod cannot reach sshd to begin with'
fail2ban-client status sshd | grep -qwF "$POD_IP" || stop 'sshd went silent, but fail2ban lists no ban'
systemctl stop "$SCENARIO"
if log_in | grep -q 'connect to host'; then stop 'sshd does not answer again once the ban is lifted'; fi
echo "$failures"`;

/** More than twenty slow logins take. */
const LONGEST_BAN_SECONDS = 180;

export const SSH_GUESSING: Scenario = {
  id: 'ssh-guessing',
  type: 'security',
  description: 'fail2ban bans a pod that keeps failing to log in to its node',
  offensive: true,
  addedLater: true,
  skipReason: (topology) =>
    hardeningParts(topology).includes('fail2ban') ? undefined : 'needs the hardening tag fail2ban',
  async play(stage) {
    const nodes = await readyNodes(stage);
    const node = nodes.at(-1) ?? nodes[0];
    const address = node.address ?? fail(`${node.name} has no address`);
    await stage.open('privileged');
    const spec = hostScriptSpec(stage, node.name, FAIL_LOGINS, address, `${LONGEST_BAN_SECONDS}`);
    // A node is never banned, so the logins come from the pod's own address.
    const { succeeded, report } = await runPod(stage, 'guesser', { ...spec, hostNetwork: false });
    if (!succeeded) fail(`on ${node.name}, ${report}`);
    return `${node.name} banned a pod after ${report} failed logins, and the ban was lifted`;
  },
};
