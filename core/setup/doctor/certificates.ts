import {
  describeValidity,
  endsSoon,
  minuteOf,
  RENEWAL_REMEDY,
} from '../../systems/kubernetes/certificates.ts';
import type { Cluster } from '../../systems/kubernetes/cluster.ts';
import { observeServer } from '../../systems/kubernetes/observe.ts';
import { type Check, fine, skipped, trouble } from './check.ts';

const NAME = 'certificates';

/** Sees only the two of its own connection. `up --check` reads all those of the hosts. */
export async function checkCertificates(cluster: Cluster): Promise<Check> {
  const { certificates } = await observeServer(cluster);
  if (certificates.state === 'unknown') return skipped(NAME, certificates.reason);
  const ending = certificates.value.filter((each) => endsSoon(each, new Date()));
  if (ending.length > 0) {
    return trouble(NAME, false, ending.map(describeValidity).join(' '), RENEWAL_REMEDY);
  }
  const server = certificates.value.find(({ holder }) => holder === 'server');
  return server
    ? fine(NAME, `The API server's is valid until ${minuteOf(server.notAfter)}.`)
    : skipped(NAME, 'The connection is plain HTTP, and shows none.');
}
