import { readFileSync } from 'node:fs';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { Agent, createServer, request, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { ControlPlane } from './control-plane.ts';

export interface Fault {
  /** Tested against `GET /api/v1/nodes?limit=500`. Left out, every request matches. */
  readonly match?: RegExp;
  /** Left out, the fault stays until `heal`. */
  readonly times?: number;
  /** An HTTP status; or never answer; or drop the connection; or what answers in its place. */
  readonly answer: number | 'hang' | 'drop' | RequestListener;
  readonly headers?: Record<string, string>;
  readonly body?: string;
}

/**
 * Stands between the product and the real API server, and spoils the requests that a test names.
 */
export class FaultProxy {
  /** The administrator's, through this proxy. */
  kubeconfig = '';
  /** Every request so far, as `GET /api/v1/nodes?limit=500`. */
  readonly requests: string[] = [];
  #faults: { fault: Fault; left: number }[] = [];
  readonly #plane: ControlPlane;
  readonly #server: Server;
  readonly #agent: Agent;

  constructor(plane: ControlPlane) {
    const cert = readFileSync(plane.certificate);
    this.#plane = plane;
    this.#agent = new Agent({ ca: cert, keepAlive: true });
    this.#server = createServer({ cert, key: readFileSync(plane.key) }, (...exchange) =>
      this.#handle(...exchange),
    );
  }

  async start() {
    await new Promise<void>((resolve) => this.#server.listen(0, '127.0.0.1', resolve));
    const { port } = this.#server.address() as AddressInfo;
    this.kubeconfig = this.#plane.kubeconfigFor('admin', `https://127.0.0.1:${port}`);
  }

  inject(fault: Fault) {
    this.#faults.push({ fault, left: fault.times ?? Number.POSITIVE_INFINITY });
  }

  heal() {
    this.#faults = [];
  }

  /** After this, the kubeconfig names a server that cannot be reached. */
  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
    this.#agent.destroy();
  }

  #handle(incoming: IncomingMessage, outgoing: ServerResponse) {
    const { method, url, headers } = incoming;
    const line = `${method} ${url}`;
    this.requests.push(line);
    const due = this.#faults.find(
      ({ fault, left }) => left > 0 && (fault.match?.test(line) ?? true),
    );
    if (!due) {
      const forwarded = request(
        `${this.#plane.server}${url}`,
        { method, headers, agent: this.#agent },
        (answer) => {
          answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
        },
      );
      incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
      return;
    }
    due.left -= 1;
    const { answer, headers: added, body } = due.fault;
    if (typeof answer === 'function') answer(incoming, outgoing);
    else if (answer === 'drop') outgoing.destroy();
    else if (answer !== 'hang') outgoing.writeHead(answer, added).end(body);
  }
}
