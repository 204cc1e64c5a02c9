const MEBIBYTES: Readonly<Record<string, number>> = { m: 1, g: 1024, t: 1024 * 1024 };

/** `8G`, `8GB`, `8Gi` and `8GiB` are one size, as they are to Lima. Undefined with no unit. */
export function mebibytesOf(size: string): number | undefined {
  const [, amount, unit = ''] = /^(-?\d+(?:\.\d+)?) ?([mgt])i?[bo]?$/i.exec(size) ?? [];
  const scale = MEBIBYTES[unit.toLowerCase()];
  return scale === undefined ? undefined : Math.round(Number(amount) * scale);
}

export function formatSize(mebibytes: number): string {
  return mebibytes % 1024 === 0 ? `${mebibytes / 1024}GiB` : `${mebibytes}MiB`;
}

const QUANTITY = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)(?:([KMGTPE])i|([numkMGTPE]))?$/;
const BINARY = 'KMGTPE';
const DECIMAL = 'num kMGTPE';

/** A Kubernetes quantity such as `20Gi` or `500m`, in whole units. NaN for anything else. */
export function quantityOf(value: unknown): number {
  const [, digits, binary, decimal = ' '] = QUANTITY.exec(String(value)) ?? [];
  const twos = binary ? 1024 ** (BINARY.indexOf(binary) + 1) : 1;
  return Number(digits) * twos * 1000 ** (DECIMAL.indexOf(decimal) - DECIMAL.indexOf(' '));
}

export interface Version {
  readonly major: number;
  readonly minor: number;
  readonly patch?: number;
}

export function parseVersion(text: string): Version | undefined {
  const [, major, minor, patch] =
    /^v?([1-9]\d?)\.(0|[1-9]\d{0,2})(?:\.(0|[1-9]\d{0,2}))?$/i.exec(text) ?? [];
  if (major === undefined) return undefined;
  return {
    major: Number(major),
    minor: Number(minor),
    patch: patch === undefined ? undefined : Number(patch),
  };
}

/** `sdb` and `/dev/sdb` are one device. */
export function devicePath(disk: string): string {
  return disk.startsWith('/') ? disk : `/dev/${disk}`;
}
