// What an archive holds. Every later release must be able to read what is written here.
import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import type { Files } from './tarball.ts';

/** Later releases may add keys and files within a format. They never change or remove one. */
export const ARCHIVE_FORMAT = 1;

export const MANIFEST = 'manifest.json';
export const SNAPSHOT = 'etcd/snapshot.db';
const AUTHORITY = 'kubernetes/pki/ca.crt';

/** What a control node gives and gets. ansible/playbooks/module_utils/cadastre_archive.py agrees. */
export const HOST_FILES: readonly string[] = [
  ...['ca', 'front-proxy-ca', 'etcd/ca'].flatMap((name) => [
    `kubernetes/pki/${name}.crt`,
    `kubernetes/pki/${name}.key`,
  ]),
  'kubernetes/pki/sa.key',
  'kubernetes/pki/sa.pub',
  'kubernetes/cadastre/encryption.json',
  SNAPSHOT,
];

export const NO_VOLUME_DATA =
  'The archive holds no volume data: back up what is in your PersistentVolumes separately.';

const DIGEST_BYTES = 32;
/** Node.js hashes less than 2 GiB in one call. */
const BLOCK_BYTES = 2 ** 30;

const version = z.string().check(z.regex(/^\d+\.\d+\.\d+$/));

/** What the playbook found. */
export const Source = z.object({
  /** The control node that the snapshot was taken on. */
  node: z.string(),
  cluster: z.object({
    version,
    endpoint: z.string(),
    pod_subnet: z.string(),
    service_subnet: z.string(),
    cni: z.string(),
    nodes: z.array(z.string()),
  }),
  etcd: z.object({ version, revision: z.int() }),
});

export const Manifest = z.extend(Source, {
  format: z.literal(ARCHIVE_FORMAT),
  topology: z.string(),
  target_kind: z.string(),
  created: z.iso.datetime(),
  /** The version of Cadastre that wrote it. */
  cadastre: z.string(),
  /** What the repository had checked out, which the cluster may not have been brought to. */
  commit: z.optional(z.string()),
  volume_data: z.literal(false),
});

export type Manifest = z.output<typeof Manifest>;

/** Why no cluster could be rebuilt from these files, if there is a reason. */
export function defectOf(files: Files): string | undefined {
  const missing = HOST_FILES.find((name) => !files.get(name)?.length);
  if (missing) return `it lacks ${missing}`;
  return hasOwnChecksum(files.get(SNAPSHOT) ?? Buffer.of())
    ? undefined
    : "etcd's snapshot does not match its checksum";
}

/** The digest of the cluster's certificate authority, as the survey of a host gives it. */
export function authorityOf(files: Files): string {
  return createHash('sha256')
    .update(String(files.get(AUTHORITY)).trim())
    .digest('hex');
}

/** For whoever opens the archive with age and tar, perhaps years later. */
export function readmeOf({ topology, created, cluster, commit }: Manifest): string {
  return `A backup of the Kubernetes ${cluster.version} cluster ${topology}, taken by Cadastre at ${created}.

${NO_VOLUME_DATA}
Whoever holds these files can read every Secret, and act as the cluster's administrator.

To restore it, run this in the cluster's repository${commit ? `, which was at commit ${commit}` : ''}:

  cadastre restore ${topology} ARCHIVE --identity KEY_FILE

${MANIFEST}     What was backed up, and when.
${SNAPSHOT}  Every object of the cluster, as "etcdctl snapshot save" wrote it.
kubernetes/       From /etc/kubernetes: the certificate authorities, and the keys that sign
                  service accounts' tokens and encrypt Secrets.
kubeadm.yaml      The cluster's ClusterConfiguration.
topology.yaml     The topology's own file, for reference.
`;
}

/** etcd ends a snapshot with the SHA-256 of all that comes before. */
function hasOwnChecksum(snapshot: Buffer): boolean {
  const data = snapshot.subarray(0, -DIGEST_BYTES);
  const hash = createHash('sha256');
  for (let start = 0; start < data.length; start += BLOCK_BYTES) {
    hash.update(data.subarray(start, start + BLOCK_BYTES));
  }
  return data.length > 0 && hash.digest().equals(snapshot.subarray(-DIGEST_BYTES));
}
