// Tells the workflows that are as `init` wrote them from those that someone has edited.
import { foldLineEnds } from '../../base/text.ts';
import { sha256 } from './action-files.ts';
import { actionSteps, UNSET_ACTION, UNSET_COMMENT } from './action-steps.ts';

const STAMP = /^# Until you edit this file, "cadastre init" updates it\. Checksum: (\w+)\n/;

/**
 * Release 0.1.0 wrote no stamp. These are the checksums of its templates, without the comment on
 * the placeholder.
 */
const UNSTAMPED: Readonly<Record<string, string>> = {
  freshness: '700bb6380974ad1e',
  install: '68063104c14b1f1b',
  prove: 'c8bb8fbfca46ade5',
  refresh: '31fa1b3e6e1adeb4',
  review: 'be5cd3675bba1d01',
};

/** Whether release 0.1.0 had a workflow of this name. */
export function isInFirstRelease(name: string): boolean {
  return Object.hasOwn(UNSTAMPED, name);
}

export function isStamped(text: string): boolean {
  return STAMP.test(foldLineEnds(text));
}

export function stamped(text: string): string {
  return `# Until you edit this file, "cadastre init" updates it. Checksum: ${checksumOf(text)}\n${text}`;
}

/** For an unedited workflow that `init` itself has amended. */
export function restamped(text: string): string {
  return stamped(foldLineEnds(text).replace(STAMP, ''));
}

/** Whether `init` wrote two workflows alike, whatever was done to them since. */
export function haveOneOrigin(left: string, right: string): boolean {
  return STAMP.exec(left)?.[1] === STAMP.exec(right)?.[1];
}

export function isUnedited(written: string): boolean {
  const text = foldLineEnds(written);
  const [stamp, checksum] = STAMP.exec(text) ?? [];
  return stamp
    ? checksumOf(text.slice(stamp.length)) === checksum
    : Object.values(UNSTAMPED).includes(checksumOf(asTemplate(text)));
}

/** Takes out what release 0.1.0 filled in, or asked the user to fill in. */
function asTemplate(text: string): string {
  const action = actionSteps(text)[0]?.uses ?? UNSET_ACTION;
  return text
    .replace(UNSET_COMMENT, '')
    .replaceAll(`uses: ${action}\n`, `uses: ${UNSET_ACTION}\n`)
    .replace(/(?<=^ *branches: )\[[^\s,]+\]$/gm, '[main]')
    .replace(/(?<=^ *topology: )\[.*\]$/gm, '[prod]');
}

function checksumOf(text: string): string {
  return sha256(text).slice(0, 16);
}
