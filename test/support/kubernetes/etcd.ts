/** etcd's JSON gateway. Keys and values travel in base64. */
async function call(etcd: string, method: string, body: object) {
  const response = await fetch(`${etcd}/v3/kv/${method}`, {
    method: 'POST',
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`etcd answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as { kvs?: { key: string }[] };
}

export async function storedKeys(etcd: string) {
  const { kvs = [] } = await call(etcd, 'range', {
    key: btoa('/registry/'),
    range_end: btoa('/registry0'),
    keys_only: true,
  });
  return kvs.map(({ key }) => atob(key));
}

export async function deleteKeys(etcd: string, keys: readonly string[]) {
  for (let start = 0; start < keys.length; start += 100) {
    const success = keys
      .slice(start, start + 100)
      .map((key) => ({ request_delete_range: { key: btoa(key) } }));
    await call(etcd, 'txn', { success });
  }
}

/** Stores objects as JSON, which the API server reads as well as its own format. */
export async function putKeys(etcd: string, entries: readonly (readonly [string, object])[]) {
  for (let start = 0; start < entries.length; start += 100) {
    const success = entries.slice(start, start + 100).map(([key, object]) => ({
      request_put: { key: btoa(key), value: btoa(JSON.stringify(object)) },
    }));
    await call(etcd, 'txn', { success });
  }
}
