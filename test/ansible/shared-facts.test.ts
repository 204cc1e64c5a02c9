import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { MARKER_PATH } from '../../core/model/steps/installer.ts';
import { ROOK_NAMESPACE } from '../../core/model/steps/layers/rook.ts';
import { CLUSTER_RELEASE } from '../../core/model/steps/layers/rook-versions.ts';
import {
  CONTROL_KEY,
  NO_BALANCERS,
  OWN_ANNOTATIONS,
  ROLE_LABELS,
} from '../../core/model/topology/marks.ts';
import { DEFAULT_KUBERNETES } from '../../core/model/versions/support.ts';
import { packageFile } from '../../core/package-files.ts';

const ROOT = packageFile('ansible');
const SOURCES = readdirSync(ROOT, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && !entry.name.endsWith('.pyc'))
  .map((entry) => join(entry.parentPath, entry.name))
  .map((path) => ({
    file: relative(ROOT, path),
    code: readFileSync(path, 'utf8').replace(/^\s*#.*/gm, ''),
  }));

it.each([
  MARKER_PATH,
  CONTROL_KEY,
  NO_BALANCERS,
  ...Object.values(ROLE_LABELS),
  ...Object.values(OWN_ANNOTATIONS),
  `--namespace=${ROOK_NAMESPACE}`,
  CLUSTER_RELEASE,
  'kube-vip-lb',
  DEFAULT_KUBERNETES,
])('leaves it to the core to tell the playbooks %s', (fact) => {
  const repeating = SOURCES.filter(({ code }) => code.includes(fact));
  expect(repeating.map(({ file }) => file)).toEqual([]);
});
