// A stand-in for Lima 2.0's limactl that boots nothing. It keeps the real one's output, exit codes
// and traps: test/core/systems/lima/contract.lima.test.ts holds the two side by side. Its first
// argument is its own folder.
import { createHash, randomInt } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { parse } from 'yaml';

const [folder, ...argv] = process.argv.slice(2);
const home = process.env.LIMA_HOME;
const faults = read(join(folder, 'faults.json')) ?? {};
const text = { type: 'string' };
const flag = { type: 'boolean' };
const { values: options, positionals } = parseArgs({
  args: argv,
  allowPositionals: true,
  options: {
    tty: text,
    'log-format': text,
    name: text,
    set: text,
    size: text,
    timeout: text,
    workdir: text,
    json: flag,
    force: flag,
  },
});
const leasesOfDaemon = join(home, '_networks/user-v2/daemon');

function read(file) {
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : undefined;
}

function write(file, value) {
  fs.mkdirSync(join(file, '..'), { recursive: true });
  fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify(value));
  fs.renameSync(`${file}.${process.pid}`, file);
}

function fail(msg) {
  console.error(JSON.stringify({ level: 'fatal', msg }));
  process.exit(1);
}

function namesIn(path) {
  const entries = fs.existsSync(path) ? fs.readdirSync(path, { withFileTypes: true }) : [];
  return entries
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('_'))
    .map(({ name }) => name);
}

function bytes(size) {
  const [, amount, unit] = /^(\d+)([MG])iB$/.exec(size) ?? fail(`invalid size: '${size}'`);
  return Number(amount) * 1024 ** (unit === 'M' ? 2 : 3);
}

const vmFile = (name) => join(home, name, 'vm.json');
const diskFile = (name) => join(home, '_disks', name, 'disk.json');
const vmNamed = (name) => read(vmFile(name)) ?? fail(`instance "${name}" not found`);
const running = () => namesIn(home).filter((name) => read(vmFile(name))?.status === 'Running');
const userOf = (disk) =>
  running().find((name) => vmNamed(name).config.additionalDisks?.some((own) => own.name === disk));

function describe(name) {
  const { status, config, sshLocalPort } = read(vmFile(name)) ?? { status: '' };
  const dir = join(home, name);
  if (!status) return { name, status, dir };
  const { cpus, memory, disk, additionalDisks } = config;
  return {
    ...{
      name,
      hostname: `lima-${name}`,
      status,
      dir,
      cpus,
      memory: bytes(memory),
      disk: bytes(disk),
    },
    additionalDisks: additionalDisks?.length ? additionalDisks : undefined,
    // Not what the guest has.
    network: [{ lima: 'user-v2', macAddress: '52:55:55:00:00:00', interface: 'lima0' }],
    sshConfigFile: join(dir, 'ssh.config'),
    sshLocalPort: status === 'Running' ? sshLocalPort : undefined,
    config,
  };
}

/** A saved lease, else the lowest free address. The gateway has .2. */
function lease(mac) {
  const saved = Object.entries(read(join(home, '_networks/user-v2/leases.json')) ?? {});
  fs.mkdirSync(leasesOfDaemon, { recursive: true });
  for (let host = 1; ; host++) {
    const address = saved.find(([, owner]) => owner === mac)?.[0] ?? `192.168.104.${host}`;
    if (
      address.endsWith('.2') ||
      saved.some(([other, owner]) => other === address && owner !== mac)
    ) {
      continue;
    }
    try {
      fs.symlinkSync(mac, join(leasesOfDaemon, address));
    } catch {
      if (fs.readlinkSync(join(leasesOfDaemon, address)) !== mac) continue;
    }
    return address;
  }
}

const commands = {
  list() {
    if (faults.unreadable) fail('cannot list instances');
    for (const name of namesIn(home)) console.log(JSON.stringify(describe(name)));
  },
  create() {
    const { name } = options;
    if (fs.existsSync(join(home, name))) fail(`instance "${name}" already exists`);
    const config = parse(fs.readFileSync(0, 'utf8'));
    write(vmFile(name), { status: 'Stopped', config });
    const { location } = config.images[0];
    const missing = !location.includes('://') && !fs.existsSync(location);
    if (missing || faults.download) fail(`failed to download "${location}"`);
  },
  edit(name) {
    const vm = vmNamed(name);
    if (vm.status === 'Running') fail('cannot edit a running instance');
    for (const [, key, value] of options.set.matchAll(/\.(\w+) = (.+?)(?: \| |$)/g)) {
      vm.config[key] = JSON.parse(value);
    }
    write(vmFile(name), vm);
  },
  start(name) {
    if (!read(vmFile(name))) {
      fail('the real limactl would now create this VM from its default template');
    }
    const vm = vmNamed(name);
    if (vm.status === 'Running') return;
    if (vm.status === 'Broken') fail('errors inspecting instance');
    for (const disk of vm.config.additionalDisks ?? []) {
      if (!read(diskFile(disk.name))) fail(`no disk ${disk.name}`);
    }
    const digest = createHash('sha256').update(join(home, name)).digest('hex');
    const mac = `52:55:55:${digest.match(/../g).slice(0, 3).join(':')}`;
    write(vmFile(name), {
      ...vm,
      status: 'Running',
      sshLocalPort: randomInt(32768, 61000),
      mac,
      address: lease(mac),
    });
    // No guest listens on that port, so SSH must not dial it.
    fs.writeFileSync(join(home, name, 'ssh.config'), 'Host *\n  ProxyCommand false\n');
    if (faults.degraded) fail('degraded, status={Running:true Degraded:true Exiting:false}');
    if (faults.slow?.includes(name)) fail('did not receive an event with the "running" status');
  },
  stop(name) {
    const vm = vmNamed(name);
    if (vm.status !== 'Running' && !options.force) {
      fail(`expected status "Running", got "${vm.status}"`);
    }
    write(vmFile(name), { ...vm, status: 'Stopped' });
  },
  shell(name, ...command) {
    const { status, mac, address } = vmNamed(name);
    if (status !== 'Running') return;
    if (faults.silent?.includes(name)) process.exit(255);
    const [, forward] = / -L (\S+)/.exec(process.env.SSH ?? '') ?? [];
    if (forward && faults.portTaken) fail('bind: Address already in use');
    if (forward) return write(vmFile(name), { ...vmNamed(name), forward });
    if (command.join(' ') !== 'ip address show') {
      fail(`the stand-in's guests cannot run ${command}`);
    }
    console.log(`1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default qlen 1000
    link/loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00
    inet 127.0.0.1/8 scope host lo
2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc fq_codel state UP group default qlen 1000
    link/ether ${mac} brd ff:ff:ff:ff:ff:ff
    inet ${address}/24 metric 200 brd 192.168.104.255 scope global dynamic eth0`);
  },
  delete(...names) {
    for (const name of names) {
      if (running().includes(name) && !options.force) {
        fail('expected status "Stopped", got "Running"');
      }
      if (faults.protected?.includes(name)) {
        fail('instance is protected to prohibit accidental removal');
      }
      fs.rmSync(join(home, name), { recursive: true, force: true });
    }
  },
  disk(verb, name) {
    if (verb === 'list') {
      for (const disk of namesIn(join(home, '_disks'))) {
        console.log(JSON.stringify({ name: disk, ...read(diskFile(disk)) }));
      }
      return;
    }
    const [existing, size] = [read(diskFile(name)), bytes(options.size)];
    if (verb === 'create' && existing) fail(`disk "${name}" already exists`);
    if (verb === 'resize' && (!existing || size < existing.size || userOf(name))) {
      fail(`cannot resize disk "${name}"`);
    }
    write(diskFile(name), { size });
  },
};

// The real one's VMs inherit its environment, and GitHub's runner kills what has this variable.
if (process.env.RUNNER_TRACKING_ID && positionals[0] === 'start') fail('killed as the job ended');
fs.appendFileSync(join(folder, 'calls'), `${JSON.stringify({ home, args: argv })}\n`);
const [command, ...operands] = positionals;
if (!Object.hasOwn(commands, command)) fail(`unknown command "${command}" for "limactl"`);
commands[command](...operands);
