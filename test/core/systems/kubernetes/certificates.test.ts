import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { checkCertificates } from '../../../../core/setup/doctor/certificates.ts';
import { connect } from '../../../../core/systems/kubernetes/cluster.ts';
import { aged, newAuthority } from '../../../support/certificates.ts';
import { describeWith } from '../../../support/requirements.ts';
import { workspace } from '../../../support/workspace.ts';

/** A connection whose two certificates end in so many days, to a server that gives one answer. */
async function connection(days: { server: number; client: number }, status = 200) {
  const repo = workspace();
  const { certificate, key, pem } = await newAuthority(repo.root);
  const endingIn = async (left: number) => (await aged({ certificate }, left, [pem])).certificate;
  const cert = await endingIn(days.server);
  const options = { cert, key, requestCert: true, rejectUnauthorized: false };
  const server = createServer(options, (_, response) =>
    response.writeHead(status).end('{"gitVersion": "v1.34.3"}'),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': 'server.crt' };
  const kubeconfig = {
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user: { 'client-certificate': 'client.crt', 'client-key': 'ca.key' } }],
  };
  repo.write({
    'server.crt': cert ?? '',
    'client.crt': (await endingIn(days.client)) ?? '',
    kubeconfig: JSON.stringify(kubeconfig),
  });
  return connect(repo.path('kubeconfig'), { env: {}, retries: 0 });
}

describeWith(['ansible-playbook', 'openssl'], "a connection's certificates", () => {
  it.each([
    [{ server: 61, client: 61 }, 'ok', "The API server's is valid until"],
    [{ server: 59, client: 61 }, 'warning', "The API server's certificate is valid only until"],
    [{ server: 61, client: 59 }, 'warning', 'client certificate is valid only until'],
  ])('are judged by doctor, with %j days left', async (days, status, words) => {
    expect(await checkCertificates(await connection(days))).toMatchObject({
      status,
      detail: expect.stringContaining(words),
    });
  });

  it.each([
    [{ server: -1, client: 61 }, 'answers with a certificate that has ended'],
    [{ server: 61, client: -1 }, "answered 401: the kubeconfig's client certificate ended on"],
  ])('are named as the cause once one has ended: %j', async (days, words) => {
    const cluster = await connection(days, 401);
    await expect(cluster.text({ path: '/version' })).rejects.toMatchObject({
      problem: expect.stringContaining(words),
      remedy: expect.stringContaining('"cadastre up" renews'),
    });
  });
});
