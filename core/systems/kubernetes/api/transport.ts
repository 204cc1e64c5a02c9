import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import type { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import pRetry from 'p-retry';
import { codeOf, messageOf } from '../../../base/errors.ts';
import { parseJson } from '../../../base/json.ts';
import { valueAt } from '../../../base/yaml/value.ts';
import { certificatesOf, minuteOf, RENEWAL_REMEDY } from '../certificates.ts';
import { ClusterError, type ClusterFailure } from '../cluster-error.ts';
import { type ObservedCertificate, valueIn } from '../observation.ts';
import type { Credentials } from './credentials.ts';

export interface ApiRequest {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  /** Sent as JSON. */
  readonly body?: unknown;
  readonly contentType?: string;
  /** Sees the connection that carried the answer, to read its certificates. */
  readonly onConnection?: (socket: Socket) => void;
}

export interface RequestLimits {
  /** For one attempt. A time-out is not retried: the wait has been long enough. */
  readonly timeoutMs: number;
  readonly retries: number;
  readonly signal?: AbortSignal;
}

const LONGEST_RETRY_AFTER_MS = 10_000;
/**
 * A credential plugin gets this many times a request's time, since it may wait for a person to sign
 * in.
 */
const SIGN_IN_FACTOR = 6;

/**
 * The body of a successful answer. Throws ClusterError for any other, or the signal's reason once
 * it is aborted.
 */
export function send(
  credentials: Credentials,
  request: ApiRequest,
  limits: RequestLimits,
): Promise<string> {
  const { retries } = limits;
  // Node warns of a leak when more than ten requests listen to one signal.
  const signal = limits.signal && AbortSignal.any([limits.signal]);
  const retriable = (error: unknown): error is ClusterError =>
    error instanceof ClusterError && isTransient(error.failure, request);
  return pRetry(() => attempt(credentials, request, limits), {
    retries,
    signal,
    minTimeout: 100,
    randomize: true,
    shouldRetry: retriable,
    async onFailedAttempt(error): Promise<void> {
      const asked =
        error.retriesLeft > 0 && retriable(error) ? error.failure.retryAfterMs : undefined;
      if (asked) await sleep(Math.min(asked, LONGEST_RETRY_AFTER_MS), undefined, { signal });
    },
  });
}

/**
 * A POST that failed midway may have taken effect, so it is repeated only when the server turned it
 * away.
 */
function isTransient({ status = 0, code }: ClusterFailure, { method }: ApiRequest): boolean {
  return (
    status === 429 ||
    (method !== 'POST' && (status >= 500 || code === 'ECONNRESET' || code === 'EPIPE'))
  );
}

async function attempt(
  credentials: Credentials,
  request: ApiRequest,
  limits: RequestLimits,
): Promise<string> {
  const { server } = credentials;
  const { method = 'GET', path, body, contentType = 'application/json' } = request;
  const url = urlOf(server, request);
  const payload = body === undefined ? '' : JSON.stringify(body);
  const options = await credentials.requestOptions(limits.timeoutMs * SIGN_IN_FACTOR);
  const headers = {
    ...options.headers,
    'user-agent': 'cadastre',
    'accept-encoding': 'gzip',
    'content-type': contentType,
    'content-length': Buffer.byteLength(payload),
  };
  const timeout = AbortSignal.timeout(limits.timeoutMs);
  const signal = limits.signal ? AbortSignal.any([limits.signal, timeout]) : timeout;
  const open = url.protocol === 'https:' ? secureRequest : plainRequest;

  let response: IncomingMessage;
  let text: string;
  let ended: ObservedCertificate | undefined;
  try {
    response = await new Promise((resolve, reject) => {
      open(url, { ...options, method, headers, signal }, resolve)
        .on('error', reject)
        // The agent would pass the proxy's refusal off as the server's answer.
        .on('proxyConnect', ({ statusCode }: { statusCode: number }) => {
          if (statusCode !== 200) reject(new Error(`the proxy answered ${statusCode}`));
        })
        .end(payload);
    });
    request.onConnection?.(response.socket);
    if (response.statusCode === 401) ended = endedLogin(response.socket);
    const bytes = await buffer(response);
    text = (response.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
  } catch (error) {
    limits.signal?.throwIfAborted();
    const code = timeout.aborted ? 'ETIMEDOUT' : codeOf(error);
    const cause = timeout.aborted
      ? `no answer in ${limits.timeoutMs / 1000} s`
      : messageOf(error) || code;
    throw unreachable(credentials, cause, code);
  }
  const { statusCode = 0 } = response;
  if (statusCode === 401) credentials.refused();
  if (ended) throw turnedAway(server, ended, response);
  if (statusCode < 200 || statusCode > 299) {
    throw refusal(server, `${method} ${path}`, response, text);
  }
  return text;
}

function urlOf(server: string, { path, query = {} }: ApiRequest): URL {
  const url = new URL(`${server}${path}`);
  for (const [key, value] of Object.entries(query)) if (value) url.searchParams.set(key, value);
  return url;
}

/** The API server only says "Unauthorized" to a client certificate that has ended. */
function endedLogin(socket: Socket): ObservedCertificate | undefined {
  return valueIn(certificatesOf(socket))?.find(
    ({ holder, notAfter }) => holder === 'client' && notAfter.getTime() <= Date.now(),
  );
}

function turnedAway(
  server: string,
  { notAfter }: ObservedCertificate,
  { headers }: IncomingMessage,
): ClusterError {
  return new ClusterError(
    `The cluster at ${server} answered 401: the kubeconfig's client certificate ended on ${minuteOf(notAfter)}.`,
    `Get a new kubeconfig. ${RENEWAL_REMEDY}`,
    { status: 401, reason: 'Unauthorized', fromApiServer: 'audit-id' in headers },
  );
}

function unreachable({ server, proxy }: Credentials, cause?: string, code?: string): ClusterError {
  if (code === 'CERT_HAS_EXPIRED') {
    const problem = `The cluster at ${server} answers with a certificate that has ended.`;
    return new ClusterError(problem, RENEWAL_REMEDY, { code });
  }
  const way = proxy ? ` through ${proxy}` : '';
  const remedy = proxy
    ? 'Check the proxy. If the cluster needs none, add its address to NO_PROXY.'
    : 'Check that it is up, and that the kubeconfig is the current one for it.';
  const problem = `The cluster at ${server} cannot be reached${way}: ${cause}.`;
  return new ClusterError(problem, remedy, { code });
}

function refusal(
  server: string,
  request: string,
  { statusCode, headers }: IncomingMessage,
  text: string,
): ClusterError {
  const answer = parseJson(text);
  const stated = (key: string): string | undefined => {
    const value = valueAt(answer, [key]);
    return valueAt(answer, ['kind']) === 'Status' && typeof value === 'string' ? value : undefined;
  };
  const detail = stated('message')?.slice(0, 600).replace(/\.$/, '');
  return new ClusterError(
    detail
      ? `The cluster answered ${statusCode}: ${detail}.`
      : `${server} answered ${statusCode} to ${request}.`,
    remedyFor(statusCode),
    {
      status: statusCode,
      reason: stated('reason'),
      // It gives this header to every answer, also to those that are no Status object.
      fromApiServer: 'audit-id' in headers,
      retryAfterMs: Number(headers['retry-after']) * 1000 || undefined,
    },
  );
}

function remedyFor(status: number | undefined): string {
  if (status === 401) return "Renew the kubeconfig's credentials.";
  if (status === 403) {
    return 'Use a kubeconfig that has this right; docs/cluster.md gives a role for read-only access.';
  }
  return 'Check the API server, then try again.';
}
