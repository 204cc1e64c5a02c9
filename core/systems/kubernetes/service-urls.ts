// The URLs at which a Service or an Ingress can be reached. Pure.
import type { ObjectOf } from './kinds.ts';

type Service = ObjectOf<'Service'>;
type Ingress = ObjectOf<'Ingress'>;
export type ServicePort = NonNullable<NonNullable<Service['spec']>['ports']>[number];

const USUAL_PORTS: Readonly<Record<string, number>> = { http: 80, https: 443 };

/** What a port speaks, as far as its protocol, name and number show it. */
export function schemeOf({ appProtocol, name, port, protocol = 'TCP' }: ServicePort): string {
  if (protocol !== 'TCP') return protocol.toLowerCase();
  const label = appProtocol ?? name ?? '';
  if (label.includes('https') || [443, 8443].includes(port)) return 'https';
  return /http|web/.test(label) || [80, 8080].includes(port) ? 'http' : 'tcp';
}

export function urlOf(scheme: string, host: string, port?: number): string {
  const name = host.includes(':') ? `[${host}]` : host;
  const suffix = port === undefined || port === USUAL_PORTS[scheme] ? '' : `:${port}`;
  return `${scheme}://${name}${suffix}`;
}

/** The addresses that a load balancer or a person has given to a Service. */
export function outerAddresses({ spec, status }: Service): string[] {
  const given = status?.loadBalancer?.ingress ?? [];
  return [
    ...given.flatMap(({ hostname, ip }) => hostname ?? ip ?? []),
    ...(spec?.externalIPs ?? []),
  ];
}

/** The URLs by which an Ingress leads to a Service of its own namespace. */
export function ingressUrls({ spec, status }: Ingress, service: string): string[] {
  const [given] = status?.loadBalancer?.ingress ?? [];
  const secured = spec?.tls?.flatMap(({ hosts = [] }) => hosts) ?? [];
  const fallback = spec?.defaultBackend && { http: { paths: [{ backend: spec.defaultBackend }] } };
  const rules: readonly IngressRule[] = spec?.rules ?? (fallback ? [fallback] : []);
  return rules.flatMap(({ host = given?.hostname ?? given?.ip, http }) => {
    if (!host) return [];
    const isSecured = secured.includes(host) || secured.includes(host.replace(/^[^.]+/, '*'));
    return (http?.paths ?? [])
      .filter(({ backend }) => backend.service?.name === service)
      .map(({ path = '' }) => urlOf(isSecured ? 'https' : 'http', host) + path.replace(/\/$/, ''));
  });
}

interface IngressRule {
  readonly host?: string;
  readonly http?: {
    readonly paths: readonly {
      readonly path?: string;
      readonly backend: { readonly service?: { readonly name: string } };
    }[];
  };
}
