// Issues a named kubeconfig, and tries it before anyone gets it.
import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { inScratch } from '../../base/files/scratch.ts';
import { cadastreHome, isFetchedKubeconfig } from '../../base/home.ts';
import { writeYaml } from '../../base/yaml/write.ts';
import { type FileCluster, readCurrentContext } from './api/kubeconfig-files.ts';
import { type Cluster, type ConnectOptions, connect } from './cluster.ts';
import { ClusterError, failureOf } from './cluster-error.ts';
import { type ClientCertificate, type Identity, signClientCertificate } from './signing.ts';

export interface IssuedKubeconfig {
  readonly kubeconfig: string;
  /** The user and the groups as the API server sees them. */
  readonly user: string;
  readonly groups: readonly string[];
  /** The end of the certificate, in ISO 8601. */
  readonly expires: string;
  /** The bindings that name the user or one of its own groups. Undefined if they cannot be read. */
  readonly bindings: readonly string[] | undefined;
}

const Review = z.object({
  status: z.object({ userInfo: z.object({ username: z.string(), groups: z.array(z.string()) }) }),
});

export async function issueKubeconfig(
  cluster: Cluster,
  clusterName: string,
  identity: Identity,
  { env, signal }: ConnectOptions,
): Promise<IssuedKubeconfig> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const server = readCurrentContext(cluster.kubeconfig, KubeConfig).cluster;
  const signed = await signClientCertificate(cluster, identity, signal);
  const entry = clusterEntry(server);
  const kubeconfig = kubeconfigText(clusterName, entry, identity.user, signed);
  const { username, groups } = await inScratch('kubeconfig', async (folder) => {
    const path = join(folder, 'kubeconfig');
    // The trial goes the way that the issuer's own requests went.
    const proxy = { 'proxy-url': server.proxyUrl };
    writeFileSync(path, kubeconfigText(clusterName, { ...entry, ...proxy }, identity.user, signed));
    const isDirect = isFetchedKubeconfig(cadastreHome(env), cluster.kubeconfig);
    return whoAmI(await connect(path, { env: isDirect ? {} : env, signal }));
  });
  if (username !== identity.user) throw notAccepted(cluster);
  return {
    kubeconfig,
    user: username,
    groups,
    expires: new Date(new X509Certificate(signed.certificate).validTo).toISOString(),
    bindings: await bindingsOf(cluster, identity).catch((error) => void failureOf(error)),
  };
}

/** The issuer's proxy is left out, since its URL may hold a password. */
function clusterEntry({
  server,
  caData,
  caFile,
  tlsServerName,
  skipTLSVerify,
}: FileCluster): object {
  return {
    server,
    'tls-server-name': tlsServerName,
    'certificate-authority-data': caFile ? readFileSync(caFile, 'base64') : caData,
    'insecure-skip-tls-verify': skipTLSVerify || undefined,
  };
}

function kubeconfigText(
  name: string,
  cluster: object,
  user: string,
  { certificate, key }: ClientCertificate,
): string {
  const proof = {
    'client-certificate-data': Buffer.from(certificate).toString('base64'),
    'client-key-data': Buffer.from(key).toString('base64'),
  };
  const context = `${user}@${name}`;
  return writeYaml({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context,
    contexts: [{ name: context, context: { cluster: name, user: context } }],
    clusters: [{ name, cluster }],
    users: [{ name: context, user: proof }],
  });
}

async function whoAmI(cluster: Cluster): Promise<z.output<typeof Review>['status']['userInfo']> {
  const request = {
    method: 'POST',
    path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
    body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
  } as const;
  try {
    return (await cluster.json(request, Review)).status.userInfo;
  } catch (error) {
    const { status } = failureOf(error);
    throw status === 401 || status === 403 ? notAccepted(cluster) : error;
  }
}

function notAccepted({ server }: Cluster): ClusterError {
  return new ClusterError(
    `The cluster signed the certificate, but ${server} does not accept it.`,
    'A proxy that ends TLS drops client certificates. Use a kubeconfig that names the API server itself.',
  );
}

async function bindingsOf(cluster: Cluster, { user, groups }: Identity): Promise<string[]> {
  const bindings = await Promise.all([
    cluster.list({ kind: 'ClusterRoleBinding' }),
    cluster.list({ kind: 'RoleBinding' }),
  ]);
  const isHolder = ({ kind, name }: { kind: string; name: string }): boolean =>
    (kind === 'User' && name === user) || (kind === 'Group' && groups.includes(name));
  return bindings
    .flat()
    .filter(({ subjects }) => subjects?.some(isHolder))
    .map(
      ({ metadata, roleRef }) => `${roleRef.name} in ${metadata.namespace ?? 'every namespace'}`,
    );
}
