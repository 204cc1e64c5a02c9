// Passes secret bytes to and from a playbook through a Unix socket, so that they are never in a
// file on this machine. ansible/playbooks/action_plugins/cadastre_transfer.py is the other end.
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { CadastreError, messageOf } from '../../base/errors.ts';
import { inScratch } from '../../base/files/scratch.ts';

/** Runs a playbook that is given the socket's path. */
type Play<T> = (socket: string) => Promise<T>;

/** What the playbook returned, and what it sent. */
export async function receiving<T>(play: Play<T>): Promise<{ result: T; received: Buffer }> {
  const chunks: Buffer[] = [];
  const result = await serving(play, (peer) =>
    peer.on('data', (chunk: Buffer) => chunks.push(chunk)),
  );
  return { result, received: Buffer.concat(chunks) };
}

/** Gives the bytes to each host that asks. */
export function offering<T>(content: Uint8Array, play: Play<T>): Promise<T> {
  return serving(play, (peer) => peer.end(content));
}

/** The socket is in a folder that only this user can enter. */
function serving<T>(play: Play<T>, serve: (peer: Socket) => void): Promise<T> {
  return inScratch('archive', async (folder) => {
    const path = join(folder, 'socket');
    // A peer that breaks off is a task that failed, which the playbook reports.
    const server = createServer((peer) => serve(peer.on('error', () => peer.destroy())));
    await once(server.listen(path), 'listening').catch((cause: unknown) => {
      const problem = `No socket can be made in ${folder} (${messageOf(cause)}).`;
      throw new CadastreError(problem, 'Set TMPDIR to a folder with a short path.', { cause });
    });
    try {
      return await play(path);
    } finally {
      server.close();
    }
  });
}
