import { execa } from 'execa';
import * as z from 'zod/mini';
import type { Environment } from '../../base/environment.ts';
import { CadastreError } from '../../base/errors.ts';
import type { Program } from '../../base/process/run.ts';
import { printable } from '../../base/text.ts';
import { writeYaml } from '../../base/yaml/write.ts';

const SHELL_TIMEOUT_MS = 120_000;

const PortForward = z.object({
  guestPort: z.optional(z.number()),
  hostPort: z.optional(z.number()),
});

/** An instance whose configuration Lima cannot parse has an empty status and few other keys. */
const Instance = z.object({
  name: z.string(),
  status: z.string(),
  hostname: z.optional(z.string()),
  cpus: z.optional(z.number()),
  memory: z.optional(z.number()),
  disk: z.optional(z.number()),
  additionalDisks: z.optional(z.array(z.object({ name: z.string() }))),
  sshConfigFile: z.optional(z.string()),
  sshLocalPort: z.optional(z.number()),
  config: z.optional(
    z.object({
      user: z.object({ name: z.string() }),
      portForwards: z.optional(z.array(PortForward)),
    }),
  ),
});
const LimaDisk = z.object({ name: z.string(), size: z.number() });
const LogLine = z.object({ level: z.string(), msg: z.string() });

export const LIMA: Program = { name: 'limactl', remedy: 'Install Lima 2.0 or later.' };

export type Instance = z.infer<typeof Instance>;
export type LimaDisk = z.infer<typeof LimaDisk>;

/**
 * Runs limactl on one Lima home. Every ordinary error exits 1, so callers decide from the lists.
 */
export class Limactl {
  readonly home: string;
  readonly #env: Environment;
  readonly #signal: AbortSignal | undefined;

  constructor(home: string, env: Environment, signal?: AbortSignal) {
    this.home = home;
    // Lima's own two minutes for a guest's DHCP lease are too few under emulation. A start has its
    // own time-out.
    this.#env = {
      LIMA_USERNET_RESOLVE_IP_ADDRESS_TIMEOUT: '60',
      ...env,
      LIMA_HOME: home,
      // When a job ends, GitHub's runner kills every process that has it, and so would the VMs.
      RUNNER_TRACKING_ID: undefined,
    };
    this.#signal = signal;
  }

  async instances(): Promise<Instance[]> {
    return this.#list(['list', '--json'], Instance);
  }

  async disks(): Promise<LimaDisk[]> {
    return this.#list(['disk', 'list', '--json'], LimaDisk);
  }

  async create(name: string, config: unknown): Promise<void> {
    await this.run(['create', `--name=${name}`, '-'], writeYaml(config));
  }

  /** Replaces top-level keys of a stopped instance's configuration. */
  async edit(name: string, settings: Readonly<Record<string, unknown>>): Promise<void> {
    const assignments = Object.entries(settings).map(
      ([key, value]) => `.${key} = ${JSON.stringify(value)}`,
    );
    await this.run(['edit', '--set', assignments.join(' | '), name]);
  }

  /**
   * What a command prints in a guest: nothing if it does not answer. On a stopped guest Lima exits
   * 0 all the same.
   */
  async outputOf(name: string, command: readonly string[]): Promise<string> {
    const { failed, stdout } = await this.#attempt(['shell', '--workdir=/', name, ...command], {
      timeout: SHELL_TIMEOUT_MS,
    });
    return failed ? '' : stdout;
  }

  /**
   * Boots an instance that exists: given any other name, Lima would make one from its default
   * template.
   */
  async start(name: string, timeoutSeconds: number): Promise<void> {
    const args = ['start', `--timeout=${timeoutSeconds}s`, name];
    const outcome = await this.#attempt(args);
    // Lima calls a VM degraded after ten minutes with no SSH, whatever the time-out, and the VM
    // boots on.
    if (outcome.failed && !reasonIn(outcome.stderr).startsWith('degraded')) {
      throw this.#failure(args, outcome);
    }
  }

  /**
   * Has a guest's SSH connection forward a port, unless it does already. Lima tries once, at the
   * start, and only warns if it cannot. Returns false if another program has the port.
   */
  async forward(name: string, hostPort: number, guestPort: number): Promise<boolean> {
    const args = ['shell', '--workdir=/', name, 'true'];
    const SSH = `${this.#env.SSH ?? 'ssh'} -o ExitOnForwardFailure=yes -L 127.0.0.1:${hostPort}:127.0.0.1:${guestPort}`;
    const outcome = await this.#attempt(args, { env: { SSH }, timeout: SHELL_TIMEOUT_MS });
    if (outcome.failed && !outcome.stderr.includes('Address already in use')) {
      throw this.#failure(args, outcome);
    }
    return !outcome.failed;
  }

  async run(args: readonly string[], input?: string): Promise<string> {
    const outcome = await this.#attempt(args, { input });
    if (outcome.failed) throw this.#failure(args, outcome);
    return outcome.stdout;
  }

  #failure(args: readonly string[], { stderr }: LimactlResult): CadastreError {
    if (stderr.includes('must not run as the root user')) {
      return new CadastreError('Lima refuses to run as root.', 'Run Cadastre as an ordinary user.');
    }
    const problem = `"limactl ${args.join(' ')}" failed: ${printable(reasonIn(stderr)).replace(/\.$/, '')}.`;
    return new CadastreError(problem, `Look into it with LIMA_HOME=${this.home}, then try again.`);
  }

  async #list<T>(args: readonly string[], schema: z.ZodMiniType<T>): Promise<T[]> {
    const items = z.array(schema).safeParse(jsonLines(await this.run(args)));
    if (items.success) return items.data;
    throw new CadastreError(
      `"limactl ${args.join(' ')}" printed something unexpected.`,
      LIMA.remedy,
    );
  }

  async #attempt(
    args: readonly string[],
    { input = '', env, timeout }: CallOptions = {},
  ): Promise<LimactlResult> {
    const options = {
      env: { ...this.#env, ...env },
      extendEnv: false,
      cancelSignal: this.#signal,
      reject: false,
      input,
      timeout,
    };
    const result = await execa('limactl', ['--tty=false', '--log-format=json', ...args], options);
    this.#signal?.throwIfAborted();
    if (result.code === 'ENOENT') throw new CadastreError('limactl is not on PATH.', LIMA.remedy);
    return {
      failed: result.failed,
      stdout: result.stdout ?? '',
      stderr: result.stderr || (result.shortMessage ?? ''),
    };
  }
}

interface CallOptions {
  readonly input?: string;
  readonly env?: Environment;
  readonly timeout?: number;
}

interface LimactlResult {
  readonly failed: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** The last message in Lima's log. */
function reasonIn(stderr: string): string {
  const entries = jsonLines(stderr).flatMap((line) => LogLine.safeParse(line).data ?? []);
  return entries.findLast(({ level }) => level === 'fatal')?.msg ?? stderr.trim().slice(-400);
}

/** A line that is not JSON stays text. */
function jsonLines(text: string): unknown[] {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      try {
        return JSON.parse(line);
      } catch {
        return line;
      }
    });
}
