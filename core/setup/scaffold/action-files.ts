// What a repository's copy of the Action consists of.
import { createHash } from 'node:crypto';
import { diskTree } from '../../base/files/disk.ts';
import { Files } from '../../base/files/files.ts';
import { cadastreVersion, packageFile } from '../../package-files.ts';

/** In the format of `sha256sum`. The Action's launcher reads it too. */
export const CHECKSUMS = 'SHA256SUMS';

const FILES = ['action.yml', 'action/launch.js', 'action/post.js', 'LICENSE'];
const FOLDERS = ['ansible', 'schema', 'templates'];
/** The Action's bundle with its chunks, the template engine, and the licences of both. */
const BUILT = /^dist\/(?:action.*\.js|template-worker.*\.js|.*\.wasm|THIRD-PARTY-NOTICES\.txt)$/;
const NOT_NEEDED = /^templates\/(?:bot|steps|workflows)\/|\/(?:__pycache__|\.)/;

const IGNORE_RULES = `# The Action needs every file here, whatever the repository ignores elsewhere.
!*
`;
const ATTRIBUTES = `# Git must keep these bytes as they are: no other line ends, and no LFS.
* -text -filter -ident -working-tree-encoding linguist-vendored
dist/** -diff linguist-generated
`;

/** The files by their paths in the copy. The checksums come last. */
export async function actionFiles(): Promise<Map<string, Uint8Array>> {
  const own = new Files(diskTree(packageFile('')));
  const built = (await own.walk('dist', 1)).filter((path) => BUILT.test(path));
  const data = (await Promise.all(FOLDERS.map((folder) => own.walk(folder)))).flat();
  const files = new Map<string, Uint8Array>([
    ['.gitattributes', Buffer.from(ATTRIBUTES)],
    ['.gitignore', Buffer.from(IGNORE_RULES)],
    ['package.json', Buffer.from(manifest())],
  ]);
  for (const path of [...FILES, ...built, ...data.filter((each) => !NOT_NEEDED.test(each))]) {
    files.set(path, await own.tree.read(path));
  }
  const lines = [...files].map(([path, bytes]) => `${sha256(bytes)}  ${path}\n`);
  return files.set(CHECKSUMS, Buffer.from(lines.join('')));
}

/** Each path's checksum. */
export function readChecksums(bytes: Uint8Array): Map<string, string> {
  const lines = Buffer.from(bytes)
    .toString()
    .matchAll(/^(\w+) {2}(.+)/gm);
  return new Map([...lines].map(([, checksum = '', path = '']) => [path, checksum]));
}

export function sha256(content: Uint8Array | string): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Without it, Node would take the kind of module from the repository's own package.json. */
function manifest(): string {
  const fields = { name: 'cadastre', version: cadastreVersion(), private: true, type: 'module' };
  return `${JSON.stringify(fields, undefined, 2)}\n`;
}
