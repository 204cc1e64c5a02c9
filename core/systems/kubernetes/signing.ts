// Has the cluster sign a client certificate, through its API for certificate signing requests.
import { KeyObject, randomUUID, subtle } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Name, Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import type { Cluster } from './cluster.ts';
import { ClusterError } from './cluster-error.ts';

export interface Identity {
  readonly user: string;
  readonly groups: readonly string[];
  /** How long it is to last. The cluster may grant less. */
  readonly seconds: number;
}

/** Both in PEM. */
export interface ClientCertificate {
  readonly certificate: string;
  readonly key: string;
}

const KIND = 'CertificateSigningRequest';
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const SIGNING_SECONDS = 30;
const POLL_MS = 200;

/** The private key is made here, and never sent. */
export async function signClientCertificate(
  cluster: Cluster,
  { user, groups, seconds }: Identity,
  signal?: AbortSignal,
): Promise<ClientCertificate> {
  const keys = await subtle.generateKey(ALGORITHM, true, ['sign']);
  const request = await Pkcs10CertificateRequestGenerator.create({
    name: new Name([...groups.map((group) => ({ O: verbatim(group) })), { CN: verbatim(user) }]),
    keys,
    signingAlgorithm: ALGORITHM,
  });
  const name = `cadastre-${randomUUID()}`;
  await cluster.create({
    kind: KIND,
    metadata: { name },
    spec: {
      request: Buffer.from(request.toString('pem')).toString('base64'),
      signerName: 'kubernetes.io/kube-apiserver-client',
      usages: ['client auth'],
      expirationSeconds: seconds,
    },
  });
  try {
    const conditions = [{ type: 'Approved', status: 'True', reason: 'CadastreKubeconfig' }];
    await cluster.patch({ kind: KIND, name }, { status: { conditions } }, 'approval');
    const certificate = await awaitCertificate(cluster, name, signal);
    const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
    return { certificate, key: key.toString() };
  } catch (error) {
    // Its key is lost, so it would only wait for someone to approve it by mistake.
    await cluster
      .with({ signal: undefined, retries: 0 })
      .delete({ kind: KIND, name })
      .catch(() => {});
    throw error;
  }
}

/** The library would read escapes and hexadecimal in a plain string. */
function verbatim(text: string): { utf8String: string }[] {
  return [{ utf8String: text }];
}

async function awaitCertificate(
  cluster: Cluster,
  name: string,
  signal: AbortSignal | undefined,
): Promise<string> {
  const deadline = Date.now() + SIGNING_SECONDS * 1000;
  while (Date.now() < deadline) {
    const { status } = (await cluster.get({ kind: KIND, name })) ?? {};
    if (status?.certificate) return Buffer.from(status.certificate, 'base64').toString();
    const failure = status?.conditions?.find(({ type }) => type === 'Failed');
    if (failure) {
      throw new ClusterError(
        `The cluster refused to sign the certificate: ${failure.message}.`,
        "Check kube-controller-manager's log.",
      );
    }
    await sleep(POLL_MS, undefined, { signal });
  }
  throw new ClusterError(
    `The cluster did not sign the certificate within ${SIGNING_SECONDS} s.`,
    'Check that kube-controller-manager runs. Some hosted clusters sign none: use their own logins.',
  );
}
