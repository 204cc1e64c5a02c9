import type { Socket } from 'node:net';
import { type PeerCertificate, TLSSocket } from 'node:tls';
import { known, type ObservedCertificate, type Reading, unknown } from './observation.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/** So many days before a certificate ends, `up` renews it, and `status` and `doctor` warn. */
export const RENEWAL_DAYS = 60;

export const RENEWAL_REMEDY =
  'If Cadastre installed the cluster, "cadastre up" renews its certificates and the fetched kubeconfig.';

/** Whether it is time to renew a certificate. */
export function endsSoon({ holder, notBefore, notAfter }: ObservedCertificate, now: Date): boolean {
  // A client certificate that is issued for a few hours is always near its end.
  const isShortLived = holder === 'client' && notAfter.getTime() - notBefore.getTime() < DAY_MS;
  return !isShortLived && notAfter.getTime() - now.getTime() <= RENEWAL_DAYS * DAY_MS;
}

export function describeValidity({ holder, notAfter }: ObservedCertificate): string {
  const whose = holder === 'server' ? "The API server's" : "The kubeconfig's client";
  return `${whose} certificate is valid only until ${minuteOf(notAfter)}.`;
}

export function minuteOf(moment: Date): string {
  return `${moment.toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

/** The server's certificate, and the client's if it has one. Plain HTTP has neither. */
export function certificatesOf(socket: Socket): Reading<readonly ObservedCertificate[]> {
  if (!(socket instanceof TLSSocket)) return known([]);
  const server = validityOf('server', socket.getPeerCertificate());
  if (!server) return unknown("The connection did not show the server's certificate.");
  const client = validityOf('client', socket.getCertificate());
  return known(client ? [server, client] : [server]);
}

/** Where there is no certificate, Node gives null or an empty object. */
function validityOf(
  holder: ObservedCertificate['holder'],
  certificate: Partial<PeerCertificate> | null,
): ObservedCertificate | undefined {
  const { valid_from: from, valid_to: to } = certificate ?? {};
  return from && to ? { holder, notBefore: new Date(from), notAfter: new Date(to) } : undefined;
}
