import { createHash } from 'node:crypto';
import type { Archive } from '../../../../core/converge/backup/archive.ts';
import { HOST_FILES, type Manifest, SNAPSHOT } from '../../../../core/converge/backup/contents.ts';

export const MANIFEST: Manifest = {
  format: 1,
  topology: 'prod',
  target_kind: 'prod',
  created: '2026-01-02T03:04:05.000Z',
  cadastre: '0.1.0',
  volume_data: false,
  node: 'cp1',
  cluster: {
    version: '1.34.3',
    endpoint: 'cadastre-api:6443',
    pod_subnet: '10.244.0.0/16',
    service_subnet: '10.96.0.0/12',
    cni: 'cilium',
    nodes: ['cp1'],
  },
  etcd: { version: '3.5.16', revision: 900 },
};

/** An archive whose files have the right names, and whose snapshot ends with its checksum. */
export function archive(manifest: object = {}): Archive & { files: Map<string, Buffer> } {
  const files = new Map<string, Buffer>(HOST_FILES.map((name) => [name, Buffer.from(name)]));
  const data = Buffer.alloc(4096, 'page');
  files.set(SNAPSHOT, Buffer.concat([data, createHash('sha256').update(data).digest()]));
  return { manifest: { ...MANIFEST, ...manifest }, files };
}
