import { generateKeyPairSync } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { connect } from '../../../core/systems/kubernetes/cluster.ts';
import { findProgram } from '../../../scripts/tools.ts';

export interface ControlPlaneOptions {
  /**
   * Controllers of kube-controller-manager to run, such as `namespace`. With none, objects stay as
   * a test left them.
   */
  readonly controllers?: readonly string[];
  /** More flags for kube-controller-manager. */
  readonly controllerFlags?: readonly string[];
  readonly scheduler?: boolean;
  /** More flags for kube-apiserver. */
  readonly flags?: readonly string[];
}

/**
 * How many users without rights the token file holds: `user-0` and so on. A user's token is its
 * name.
 */
export const USERS = 500;

/** Real Kubernetes programs on loopback, with their files in a folder of their own. */
export class ControlPlane {
  readonly folder = mkdtempSync(join(tmpdir(), 'cadastre-kubernetes-'));
  readonly certificate = join(this.folder, 'apiserver.crt');
  readonly key = join(this.folder, 'apiserver.key');
  server = '';
  etcd = '';
  #kubeconfigs = 0;
  #stopping = false;
  #crash: string | undefined;
  readonly #stops: (() => Promise<unknown>)[] = [];

  /** Returns the administrator's kubeconfig. */
  async start({
    controllers = [],
    controllerFlags = [],
    scheduler = false,
    flags = [],
  }: ControlPlaneOptions) {
    const [client, peer, secure] = await freePorts(3);
    this.etcd = `http://127.0.0.1:${client}`;
    this.server = `https://127.0.0.1:${secure}`;
    const signingKey = this.#write('accounts.key', newKey());
    const users = Array.from(
      { length: USERS },
      (_, index) => `user-${index},user-${index},${index + 2}\n`,
    );
    const tokens = this.#write('tokens.csv', `admin,admin,1,system:masters\n${users.join('')}`);

    this.#run('etcd', [
      `--data-dir=${join(this.folder, 'etcd')}`,
      `--listen-client-urls=${this.etcd}`,
      `--advertise-client-urls=${this.etcd}`,
      `--listen-peer-urls=http://127.0.0.1:${peer}`,
      '--heartbeat-interval=10',
      '--election-timeout=100',
      '--unsafe-no-fsync',
    ]);
    await this.#until(async () => (await fetch(`${this.etcd}/health`)).ok);
    this.#run('kube-apiserver', [
      `--etcd-servers=${this.etcd}`,
      `--cert-dir=${this.folder}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${secure}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/16',
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      `--token-auth-file=${tokens}`,
      '--authorization-mode=RBAC',
      '--disable-admission-plugins=ServiceAccount,TaintNodesByCondition',
      '--enable-priority-and-fairness=false',
      '--allow-privileged',
      ...flags,
    ]);
    await this.#until(async () => existsSync(this.key));
    const kubeconfig = this.kubeconfigFor('admin');
    const cluster = await connect(kubeconfig, { env: {}, retries: 0 });
    await this.#until(() => cluster.text({ path: '/readyz' }));
    await this.#until(() => cluster.get({ kind: 'Namespace', name: 'default' }));

    const component = [`--kubeconfig=${kubeconfig}`, '--leader-elect=false', '--secure-port=0'];
    if (controllers.length > 0) {
      this.#run('kube-controller-manager', [
        ...component,
        `--controllers=${controllers}`,
        '--kube-api-qps=500',
        ...controllerFlags,
      ]);
    }
    if (scheduler) this.#run('kube-scheduler', [...component, '--kube-api-qps=500']);
    return kubeconfig;
  }

  /** Writes a self-contained kubeconfig, and returns its path. */
  kubeconfigFor(token: string, server = this.server) {
    const authority = readFileSync(this.certificate).toString('base64');
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority-data': authority } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    };
    return this.#write(
      `kubeconfig-${this.#kubeconfigs++}.yaml`,
      JSON.stringify(config, undefined, 2),
    );
  }

  async stop() {
    this.#stopping = true;
    await Promise.all(this.#stops.map((stop) => stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  #write(name: string, content: string) {
    writeFileSync(join(this.folder, name), content, { mode: 0o600 });
    return join(this.folder, name);
  }

  #run(program: string, args: string[]) {
    const log = join(this.folder, `${program}.log`);
    const child = execa(findProgram(program) ?? program, args, {
      stdio: ['ignore', 'ignore', { file: log }],
      buffer: false,
      extendEnv: false,
      // Memory is cheaper than the collector's share of the start-up.
      env: { GOGC: '400' },
      killSignal: 'SIGKILL',
      reject: false,
    });
    const ended = child.then(() => {
      if (!this.#stopping) {
        this.#crash = `${program} ended:\n${readFileSync(log, 'utf8').slice(-2000)}`;
      }
    });
    this.#stops.push(() => {
      child.kill();
      return ended;
    });
  }

  async #until(probe: () => Promise<unknown>) {
    while (!(await probe().catch(() => false))) {
      if (this.#crash || this.#stopping) {
        throw new Error(this.#crash ?? 'The control plane was stopped.');
      }
      await sleep(100);
    }
  }
}

/** Ports on loopback at which nothing listens. */
export async function freePorts(amount: number) {
  const servers = Array.from({ length: amount }, () => createServer());
  await Promise.all(
    servers.map((server) => new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))),
  );
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

function newKey() {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'prime256v1' });
  return privateKey.export({ type: 'sec1', format: 'pem' }).toString();
}
