import { once } from 'node:events';
import { chownSync } from 'node:fs';
import { join } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import { afterAll, beforeAll } from 'vitest';
import { cached, installPrograms } from '../hosts/builds.ts';
import { Workspace } from '../workspace.ts';

/** What `describeWith` must find. The sandbox installs the rest. */
export const LIMA_NEEDS = ['root', 'apt-get', 'micromamba', 'limactl', 'ansible-playbook'];

const UID = 61000;
const DEBIAN_PACKAGES = {
  'qemu-system-x86_64': 'qemu-system-x86',
  'qemu-img': 'qemu-utils',
  mmdebstrap: 'mmdebstrap',
  ip: 'iproute2',
  ssh: 'openssh-client',
};

/** A `kubernetes.air_gap.vm_image`, built once. */
export async function guestImage() {
  const folder = await cached('lima-guest', join(import.meta.dirname, 'build-image.sh'));
  return {
    location: join(folder, 'disk.qcow2'),
    kernel: join(folder, 'vmlinuz'),
    initrd: join(folder, 'initrd.img'),
    cmdline: 'root=/dev/vda rw console=ttyS0 mitigations=off',
  };
}

/**
 * A workspace whose programs run as an ordinary user, as Lima demands, with no network but a loopback of their own.
 * That user must be able to read the checkout.
 */
export class LimaSandbox extends Workspace {
  #keeper?: ResultPromise<{ detached: true }>;

  async start() {
    await installPrograms(DEBIAN_PACKAGES);
    for (const folder of [this.scratch, this.root]) chownSync(folder, UID, UID);
    // Lima would ask for KVM wherever /dev/kvm exists.
    this.env.QEMU_SYSTEM_X86_64 =
      'qemu-system-x86_64 -machine q35,vmport=off -accel tcg,thread=multi,tb-size=512 -cpu max';
    // An emulated guest can take longer than Ansible's ten seconds over a handshake or sudo.
    this.env.ANSIBLE_TIMEOUT = '180';
    const namespaces = ['--net', '--mount', '--pid', '--fork', '--mount-proc', '--kill-child'];
    const script = join(import.meta.dirname, 'sandbox.sh');
    this.#keeper = execa('unshare', [...namespaces, script, this.scratch, String(UID)], { detached: true });
    await Promise.race([once(this.#keeper.stdout, 'data'), this.#keeper]);
  }

  override run(...[program, args, options]: Parameters<Workspace['run']>) {
    const keeper = `/proc/${this.#keeper?.pid}/ns`;
    const enter = [`--net=${keeper}/net`, `--mount=${keeper}/mnt`, `--pid=${keeper}/pid_for_children`];
    const user = [`--setuid=${UID}`, `--setgid=${UID}`];
    return super.run('nsenter', [...enter, ...user, 'env', `--chdir=${this.root}`, program, ...args], options);
  }

  async stop() {
    this.#keeper?.stdin.end();
    await this.#keeper;
    this.remove();
  }
}

/** A sandbox for the enclosing suite. */
export function useLimaSandbox() {
  const sandbox = new LimaSandbox();
  beforeAll(() => sandbox.start());
  afterAll(() => sandbox.stop());
  return sandbox;
}
