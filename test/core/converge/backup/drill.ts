import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { packageFile } from '../../../../core/package-files.ts';
import { BUSYBOX, type Operator, PATIENTLY, TOPOLOGY } from '../../../support/hosts/index.ts';

const SECRET = 'text-of-a-secret';
const ETCDCTL = ['cacert=ca.crt', 'cert=server.crt', 'key=server.key'].map(
  (option) => `--${option.replace('=', '=/etc/kubernetes/pki/etcd/')}`,
);

/** A cluster with a Secret and a workload on w1, and an operator with a key from the real age. */
export class Drill {
  readonly archive: string;
  readonly identity: string;
  readonly #operator: Operator;

  constructor(operator: Operator) {
    this.#operator = operator;
    this.archive = join(operator.scratch, 'site.tar.gz.age');
    this.identity = join(operator.scratch, 'backup.key');
  }

  async populate() {
    const operator = this.#operator;
    await operator.kubectl('create', 'secret', 'generic', 'kept', `--from-literal=text=${SECRET}`);
    await this.runPod('web', 'w1');
    await operator.kubectl('expose', 'pod/web', '--port=80');
  }

  async runPod(name: string, nodeName: string) {
    const spec = { nodeName, terminationGracePeriodSeconds: 0 };
    const serve = 'echo hello >/tmp/index.html && exec httpd -f -p 80 -h /tmp';
    const options = [`--image=${BUSYBOX}`, `--overrides=${JSON.stringify({ spec })}`];
    await this.#operator.kubectl('run', name, ...options, '--', 'sh', '-c', serve);
    await this.#operator.kubectl('wait', `pod/${name}`, '--for=condition=Ready', '--timeout=120s');
  }

  /** The public key. The pair is made on first use. */
  async recipient() {
    const keygen = (...args: string[]) => this.#operator.run('age-keygen', args, { reject: true });
    if (!existsSync(this.identity)) await keygen('-o', this.identity);
    return String((await keygen('-y', this.identity)).stdout);
  }

  async backupArguments() {
    return ['backup', TOPOLOGY, '-o', this.archive, '--recipient', await this.recipient(), '--yes'];
  }

  /** Unpacks an archive with the real age and tar, and returns what reads a file of it. */
  async open(archive = this.archive) {
    const folder = mkdtempSync(join(this.#operator.scratch, 'opened-'));
    const open = 'set -o pipefail; age --decrypt --identity "$1" "$2" | tar -xzC "$3"';
    const args = ['-c', open, '-', this.identity, archive, folder];
    await this.#operator.run('bash', args, { reject: true });
    return (name: string) => readFileSync(join(folder, name), 'utf8').trim();
  }

  /** Runs a script of this folder on the site's network, and returns the JSON that it printed. */
  async inSite(script: string, ...args: string[]) {
    const tsx = packageFile('node_modules/.bin/tsx');
    const path = join(import.meta.dirname, script);
    const { stdout } = await this.#operator.run(tsx, [path, ...args], { reject: true });
    return JSON.parse(String(stdout));
  }

  get restoreArguments() {
    const consent = ['--confirm', TOPOLOGY, '--yes'];
    return ['restore', TOPOLOGY, this.archive, '--identity', this.identity, ...consent];
  }

  async backUp() {
    return this.#passing(await this.backupArguments());
  }

  restore() {
    return this.#passing(this.restoreArguments);
  }

  /** What must outlast a restore: the Secret, and the very process that serves. */
  async state() {
    const operator = this.#operator;
    const fields = '{.metadata.uid} {..containerID} {..restartCount}';
    return {
      secret: atob(await operator.kubectl('get', 'secret/kept', '-o=jsonpath={.data.text}')),
      pod: await operator.kubectl('get', 'pod/web', `-o=jsonpath=${fields}`),
      process: await operator.site.host('w1').sh('pgrep --oldest --exact httpd'),
    };
  }

  /** A new pod on that node finds the workload by its Service's name. */
  async expectServing(nodeName: string) {
    const operator = this.#operator;
    await this.runPod('client', nodeName);
    const fetch = ['timeout', '5', 'wget', '-qO-', 'web.default.svc.cluster.local'];
    await expect
      .poll(() => operator.kubectl('exec', 'client', '--', ...fetch), PATIENTLY)
      .toBe('hello');
    await operator.kubectl('delete', 'pod/client');
  }

  etcdctl(node: string, ...args: string[]) {
    const exec = ['exec', '-n=kube-system', `etcd-${node}`, '--', 'etcdctl'];
    return this.#operator.kubectl(...exec, ...ETCDCTL, ...args);
  }

  async revision() {
    const listing = await this.#operator.kubectl('get', '--raw=/api/v1/namespaces?limit=1');
    return Number(JSON.parse(listing).metadata.resourceVersion);
  }

  async #passing(args: string[]) {
    const { exitCode, stdout, stderr } = await this.#operator.cadastre(...args, '--json');
    if (exitCode !== 0) throw new Error(`${args[0]} exited ${exitCode}:\n${stderr}\n${stdout}`);
    return JSON.parse(String(stdout));
  }
}
