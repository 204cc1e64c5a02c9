// Stand-ins for the kubelet and for operators, where no image can run.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, execaSync, type Options } from 'execa';
import { onTestFinished } from 'vitest';
import { failureOf } from '../../../core/systems/kubernetes/cluster-error.ts';
import { type ObjectOf, refTo } from '../../../core/systems/kubernetes/kinds.ts';
import { findProgram } from '../../../scripts/tools.ts';
import { workspace } from '../workspace.ts';
import type { FaultProxy } from './fault-proxy.ts';
import type { TestCluster } from './test-cluster.ts';

type Pod = ObjectOf<'Pod'>;

/** Repeats some work until the test ends. The work may find that its object has just gone. */
export function reconcile(work: () => Promise<unknown>) {
  let isOver = false;
  const loop = (async () => {
    for (; !isOver; await sleep(400)) {
      await work().catch((error) => {
        if (failureOf(error).status !== 404) throw error;
      });
    }
  })();
  onTestFinished(() => {
    isOver = true;
    return loop;
  });
}

/** Starts a program in a process group of its own. */
export function startProgram(program: string, args: string[], options: Options = {}) {
  const child = execa(program, args, { detached: true, reject: false, all: true, ...options });
  let output = '';
  child.all?.on('data', (chunk) => {
    output += chunk;
  });
  const exited = new Promise<number | null>((resolve) => child.once('exit', resolve));
  return {
    exited,
    output: () => output,
    async stop() {
      try {
        process.kill(-Number(child.pid), 'SIGKILL');
      } catch {
        // It has ended by itself.
      }
      await child;
    },
  };
}

export interface KubeletOptions {
  /** By image, a folder whose programs come before this machine's. */
  readonly images?: Record<string, string>;
  /** The folder that stands for a pod's hostPath on a node. */
  readonly hostPath?: (node: string) => string;
}

/**
 * Runs each pod's command as a process of this machine, with a loopback address of its own. A
 * BusyBox pod has only BusyBox. A pod that enters its host is never run: the test plays its part.
 */
export class Kubelet {
  /** What each request for a log's last line got. */
  readonly linesRead: string[] = [];
  readonly #k8s: TestCluster;
  readonly #options: KubeletOptions;
  readonly #scratch = workspace();
  readonly #started = new Map<string, ReturnType<typeof startProgram> & { pod: Pod }>();
  readonly #exitCodes = new Map<string, number>();

  constructor(k8s: TestCluster, proxy: FaultProxy, options: KubeletOptions = {}) {
    this.#k8s = k8s;
    this.#options = options;
    execaSync(findProgram('busybox') ?? 'busybox', ['--install', '-s', this.#scratch.root]);
    proxy.inject({
      match: /\/log\?tailLines=1$/,
      answer: ({ url = '' }, response) => {
        const logs = this.logs().findLast(({ pod }) => url.includes(`/${pod.metadata.name}/`));
        const line = logs?.lines.at(-1) ?? '';
        this.linesRead.push(line);
        response.end(line);
      },
    });
    onTestFinished(async () => {
      await Promise.all([...this.#started.values()].map(({ stop }) => stop()));
    });
    reconcile(async () => {
      for (const pod of await k8s.api.list({ kind: 'Pod' })) await this.#sync(pod);
    });
  }

  /** The whole lines that each pod has printed. */
  logs() {
    return [...this.#started.values()].map(({ pod, output }) => ({
      pod,
      lines: output().split('\n').slice(0, -1),
    }));
  }

  end(pod: Pod, exitCode: number, message = '') {
    const state = { terminated: { exitCode, message } };
    return this.#k8s.setStatus(refTo('Pod', pod), {
      phase: exitCode === 0 ? 'Succeeded' : 'Failed',
      conditions: [{ type: 'Ready', status: 'False' }],
      containerStatuses: [{ name: 'main', image: 'none', imageID: '', ready: false, state }],
    });
  }

  async #sync(pod: Pod) {
    const { uid = '', deletionTimestamp } = pod.metadata;
    const started = this.#started.get(uid);
    if (deletionTimestamp) {
      await started?.stop();
      return this.#k8s.remove(refTo('Pod', pod));
    }
    if (pod.spec?.hostPID || /Succeeded|Failed/.test(pod.status?.phase ?? '')) return;
    if (!started) return this.#start(pod, uid);
    const exitCode = this.#exitCodes.get(uid);
    if (exitCode !== undefined) {
      await started.stop();
      const report = readFileSync(join(this.#scratch.scratch, `${uid}.report`), 'utf8');
      return this.end(pod, exitCode, report || (exitCode ? started.output().slice(-2000) : ''));
    }
    const port = pod.spec?.containers[0].readinessProbe?.tcpSocket?.port;
    if (pod.status?.conditions || !(await listens(Number(port), pod.status?.podIP))) return;
    const conditions = [{ type: 'Ready', status: 'True' }];
    await this.#k8s.setStatus(refTo('Pod', pod), { conditions });
  }

  async #start(pod: Pod, uid: string) {
    const { command = [], image = '', env: variables = [] } = pod.spec?.containers[0] ?? {};
    const cwd = join(this.#scratch.scratch, uid);
    const podIP = `127.22.${process.pid % 256}.${this.#started.size + 1}`;
    const folders = image.includes('busybox')
      ? [this.#scratch.root]
      : [this.#options.images?.[image] ?? [], process.env.PATH].flat();
    const env: Record<string, string | undefined> = { PATH: folders.join(':') };
    for (const { name, value, valueFrom } of variables) {
      const ref = valueFrom?.secretKeyRef;
      env[name] = value ?? (ref ? await this.#secret(pod, ref.name, ref.key) : podIP);
    }
    env.REPORT &&= `${cwd}.report`;
    mkdirSync(cwd);
    writeFileSync(`${cwd}.report`, '');
    const host = this.#options.hostPath?.(pod.spec?.nodeName ?? '');
    const [program, ...args] = command.map((word) =>
      word.replaceAll('$$', '$').replace(/^\/host\//, `${host}/`),
    );
    const started = startProgram(program, args, { cwd, env, extendEnv: false });
    this.#started.set(uid, { ...started, pod });
    void started.exited.then((exitCode) => this.#exitCodes.set(uid, exitCode ?? 137));
    const status = { phase: 'Running', podIP, podIPs: [{ ip: podIP }] };
    await this.#k8s.setStatus(refTo('Pod', pod), status);
  }

  async #secret({ metadata: { namespace } }: Pod, name = '', key: string) {
    const value = (await this.#k8s.api.get({ kind: 'Secret', namespace, name }))?.data?.[key];
    if (value === undefined) throw new Error(`The Secret ${namespace}/${name} has no ${key}.`);
    return atob(value);
  }
}

export function listens(port: number, host = '127.0.0.1') {
  return new Promise<boolean>((resolve) => {
    if (!port) return resolve(false);
    const socket = connect(port, host, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', () => resolve(false));
  });
}
