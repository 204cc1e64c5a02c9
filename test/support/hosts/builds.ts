import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';
import { packageFile } from '../../../core/package-files.ts';
import { findProgram } from '../../../scripts/tools.ts';

export const KUBERNETES_VERSION = '1.34.3';
export const PREVIOUS_VERSION = '1.33.4';

const CACHE = packageFile('.cache/hosts');
const DEBIAN_PACKAGES = {
  mmdebstrap: 'mmdebstrap',
  'systemd-nspawn': 'systemd-container',
  ip: 'iproute2',
  ssh: 'openssh-client',
  gpg: 'gnupg',
  openssl: 'openssl',
};

export function script(name: string) {
  return join(import.meta.dirname, 'scripts', name);
}

/** The folder whose `root` every host boots. */
export async function baseSystem() {
  await installPrograms(DEBIAN_PACKAGES);
  return cached('base', script('build-root.sh'));
}

/** A folder with the `binaries` and `images` of one Kubernetes version. */
export async function release(version: string) {
  return cached(version, script('build-release.sh'), await baseSystem(), version);
}

/** A signed apt repository of one Kubernetes version, laid out as the upstream one is. */
export async function packageRepository(version: string) {
  return cached(
    `packages-${version}`,
    script('build-packages.sh'),
    await release(version),
    version,
  );
}

/** A folder that stands in for Docker's package server, with containerd 2 for Debian 12. */
export async function containerdRepository() {
  return cached('containerd', script('build-containerd.sh'), await baseSystem());
}

/** A flat apt repository with fail2ban. */
export function fail2banRepository() {
  return cached('fail2ban', script('build-fail2ban.sh'));
}

/** A registry's storage, with the images of one Kubernetes version. */
export async function registryStorage(version: string) {
  return cached(`registry-${version}`, script('build-registry.sh'), await release(version));
}

export async function serverProgram(name: 'docker-registry' | 'tinyproxy') {
  return join(await cached('servers', script('build-servers.sh')), 'usr/bin', name);
}

/**
 * Lays these versions' repositories out in a new folder, and returns the command that starts a
 * server for it.
 */
export async function packageServer(
  root: string,
  address: string,
  versions: string[],
): Promise<[string, string[]]> {
  mkdirSync(root);
  for (const version of versions) {
    symlinkSync(await packageRepository(version), join(root, `v${version.replace(/\.\d+$/, '')}`));
  }
  return [join(await baseSystem(), 'root/bin/busybox'), ['httpd', '-p', address, '-h', root]];
}

/** Installs the Debian package of each program that is missing. */
export async function installPrograms(packages: Record<string, string>) {
  const missing = Object.entries(packages).flatMap(([program, name]) =>
    findProgram(program) ? [] : [name],
  );
  if (missing.length === 0) return;
  const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' } });
  await alone(join(CACHE, 'apt'), async () => {
    await apt`apt-get update`;
    await apt`apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=300 ${missing}`;
  });
}

/** Runs a build script once for each version of it and of its arguments. */
export async function cached(name: string, builder: string, ...args: string[]) {
  const inputs = [readFileSync(builder), ...args.map((arg) => arg.replace(CACHE, ''))];
  const folder = join(
    CACHE,
    `${name}-${createHash('sha256').update(inputs.join('\0')).digest('hex').slice(0, 8)}`,
  );
  if (existsSync(folder)) return folder;
  await alone(folder, async () => {
    if (existsSync(folder)) return;
    const partial = `${folder}.partial`;
    rmSync(partial, { recursive: true, force: true });
    mkdirSync(partial);
    await execa(builder, [partial, ...args]);
    renameSync(partial, folder);
  });
  return folder;
}

/** Test files run side by side, and need the same things. */
async function alone(path: string, work: () => Promise<void>) {
  mkdirSync(CACHE, { recursive: true });
  const unlock = await lock(path, {
    realpath: false,
    stale: 60_000,
    retries: { retries: 900, factor: 1 },
  });
  await work().finally(unlock);
}
