// Signs S3 requests in their URL (Signature Version 4), so that BusyBox can send them with no key.
import { createHash, createHmac } from 'node:crypto';

export interface Bucket {
  /** With its port, as the Host header has it. */
  readonly host: string;
  readonly name: string;
  readonly region: string;
  readonly accessKey: string;
  readonly secretKey: string;
}

const ALGORITHM = 'AWS4-HMAC-SHA256';
const VALID_SECONDS = 3600;

/** The path and query of a request for an object, whose name must need no escaping. */
export function presign(bucket: Bucket, method: string, object: string, at: Date): string {
  const time = at.toISOString().replace(/[-:]|\.\d+/g, '');
  const scope = [time.slice(0, 8), bucket.region, 's3', 'aws4_request'];
  const path = `/${bucket.name}/${object}`;
  // The signature needs these in alphabetical order.
  const query = new URLSearchParams({
    'X-Amz-Algorithm': ALGORITHM,
    'X-Amz-Credential': [bucket.accessKey, ...scope].join('/'),
    'X-Amz-Date': time,
    'X-Amz-Expires': String(VALID_SECONDS),
    'X-Amz-SignedHeaders': 'host',
  });
  const request = [method, path, query, `host:${bucket.host}\n`, 'host', 'UNSIGNED-PAYLOAD'];
  const digest = createHash('sha256').update(request.join('\n')).digest('hex');
  const signature = [...scope, [ALGORITHM, time, scope.join('/'), digest].join('\n')].reduce(
    (key: Buffer, text) => createHmac('sha256', key).update(text).digest(),
    Buffer.from(`AWS4${bucket.secretKey}`),
  );
  return `${path}?${query}&X-Amz-Signature=${signature.toString('hex')}`;
}
