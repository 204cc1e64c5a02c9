// How the nodes reach what they download: `network.proxy` and `kubernetes.registries`.
// No refusal here quotes a URL or a password, which may be a secret.
import * as z from 'zod/mini';
import { field, Refusal, text, textField } from '../../base/fields/fields.ts';
import { list, named, optional, section } from '../../base/fields/structures.ts';

import { Tagged } from '../../base/yaml/value.ts';
import { parseSubnet } from './addresses.ts';
import { checked, type KeyFault } from './fields.ts';
import type { HttpProxy, ImageRegistry } from './topology.ts';

const ENCRYPT = 'with "ansible-vault encrypt_string", and keep its !vault tag';
const NO_PROXY_NAME = /^(?:\*|(?:\*?\.)?[\w:][\w.:-]*)$/;

function isVaulted(value: unknown): value is Tagged {
  const isTagged = value instanceof Tagged && value.tag === '!vault';
  return isTagged && value.text.trimStart().startsWith('$ANSIBLE_VAULT;');
}

function webUrl(value: unknown): URL | undefined {
  const text = typeof value === 'string' ? value.trim() : '';
  const url = /^https?:\/\/[^\s"'\\?#]+$/i.test(text) && URL.canParse(text) && new URL(text);
  return url || undefined;
}

function proxyUrl(): z.ZodMiniType<string | Tagged> {
  return field({ type: 'string' }, (value) => {
    if (isVaulted(value)) return value;
    const url = webUrl(value);
    if (url?.pathname !== '/') {
      return new Refusal("is not a proxy's URL. Write it as http://proxy.example.com:3128.");
    }
    if (url.username || url.password) {
      return new Refusal(`holds a login. Encrypt the whole URL ${ENCRYPT}.`);
    }
    return url.href.replace(/\/$/, '');
  });
}

/** A list, whose items may also be written as NO_PROXY is. */
function noProxy(): z.ZodMiniType<string[]> {
  const entries = textField({}, (typed) => {
    const parts = typed
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
    if (parts.every((part) => NO_PROXY_NAME.test(part) || parseSubnet(part))) return parts;
    return new Refusal(
      'has an entry that is no host, domain or range. Write each as example.com, .example.com or 192.0.2.0/24.',
    );
  });
  return z.pipe(
    list(entries),
    z.transform((items: string[][]) => [...new Set(items.flat())].sort()),
  );
}

function mirrorUrl(): z.ZodMiniType<string> {
  return field({ type: 'string' }, (value) => {
    const url = webUrl(value);
    if (!url) return new Refusal('is not a URL. Write it as https://mirror.example.com.');
    if (url.username || url.password) {
      return new Refusal('holds a login. Move that to the keys username and password.');
    }
    return url.href.replace(/\/$/, '');
  });
}

function username(): z.ZodMiniType<string | Tagged> {
  return field({ type: 'string' }, (value) =>
    isVaulted(value) || (typeof value === 'string' && /^[^\s:]+$/.test(value))
      ? value
      : new Refusal('is not a user name. Give text with no space and no colon, in quotes.'),
  );
}

function password(): z.ZodMiniType<Tagged> {
  return field({ type: 'string' }, (value) =>
    isVaulted(value) ? value : new Refusal(`is not encrypted. Encrypt it ${ENCRYPT}.`),
  );
}

function missing(key: string, remedy: string): KeyFault {
  return { key, refusal: new Refusal(`is missing. ${remedy}`, 'missing-key') };
}

function checkProxy({ http, https }: HttpProxy): KeyFault | undefined {
  return (http ?? https) ? undefined : missing('https', "Add the proxy's URL, under http too.");
}

function checkRegistry({ mirror, ca, username, password }: ImageRegistry): KeyFault | undefined {
  if ((username === undefined) !== (password === undefined)) {
    return missing(username ? 'password' : 'username', 'A login needs both.');
  }
  if (username && mirror?.startsWith('http:')) {
    const problem = 'is not https, so the login would cross the network in the clear.';
    return { key: 'mirror', refusal: new Refusal(`${problem} Use https, or remove the login.`) };
  }
  if (mirror ?? ca ?? username) return undefined;
  return missing('mirror', 'Give the registry a mirror, a ca or a login.');
}

/** The name becomes a folder on every node. */
function checkRegistryName(name: string): Refusal | undefined {
  const isHost = /^[a-z\d](?:[a-z\d.-]*[a-z\d])?(?::\d+)?$/.test(name) && webUrl(`https://${name}`);
  // containerd takes the first part of an image's name for a registry only if it has a dot or a port.
  if (isHost && (/[.:]/.test(name) || name === 'localhost')) return undefined;
  return new Refusal(
    "is not a registry's name. Write it as its images do, such as docker.io or registry.example.com:5000.",
  );
}

export const proxy: z.ZodMiniType<HttpProxy> = checked(
  section(() => ({
    http: optional(proxyUrl(), 'The proxy for http:// addresses.'),
    https: optional(proxyUrl(), 'The proxy for https:// addresses. Default the one for http.'),
    no_proxy: optional(noProxy(), "Hosts, domains and ranges to exempt, beside the cluster's own."),
  })),
  checkProxy,
);

const registry = section(
  () => ({
    mirror: optional(mirrorUrl(), 'The URL of a mirror, which is asked first.'),
    ca: optional(text(), 'A PEM file with the CA of the mirror, or else of the registry.'),
    username: optional(username(), 'The user at the mirror, or else at the registry.'),
    password: optional(password(), "That user's password, as a !vault value."),
  }),
  'mirror',
);

export const registries: z.ZodMiniType<Record<string, ImageRegistry>> = named(
  checkRegistryName,
  checked(registry, checkRegistry),
  {},
);
