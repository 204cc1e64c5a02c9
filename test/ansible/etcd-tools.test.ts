import { chmodSync } from 'node:fs';
import { expect, it } from 'vitest';
import { HOST_FILES } from '../../core/converge/backup/contents.ts';
import { packageFile } from '../../core/package-files.ts';
import { describeWith } from '../support/requirements.ts';
import { workspace } from '../support/workspace.ts';

const ASK = `
from pathlib import Path
from cadastre_etcd import Tools
print(Tools("  image: etcd", Path(".")).file_tool())`;
/** As runc words it. */
const ABSENT = `echo 'exec: "etcdutl": executable file not found in $PATH' >&2; exit 1`;

// The hosts have only etcd 3.5, so a script stands in for ctr.
describeWith(['python3'], "the program for a snapshot's file", () => {
  it.each([
    ['3.5.21', ABSENT, /^etcdctl$/],
    ['3.6.6', 'true', /^etcdutl$/],
    ['3.6.4', ABSENT, /^None$/],
    ['3.6.6', 'echo no space left >&2; exit 1', /no space left/],
  ])('in etcd %s, whose etcdutl runs %j', async (version, etcdutl, answer) => {
    const repo = workspace({
      ctr: `#!/bin/sh\ncase "$*" in *etcdutl*) ${etcdutl};; *) echo ${version};; esac\n`,
    });
    chmodSync(repo.path('ctr'), 0o755);
    const env = {
      PATH: `${repo.root}:${repo.env.PATH}`,
      PYTHONPATH: packageFile('ansible/playbooks/module_utils'),
    };
    const { all } = await repo.run('python3', ['-Bc', ASK], { env, all: true });
    expect(all).toMatch(answer);
  });
});

describeWith(['python3'], 'the files of an archive', () => {
  it('are the same for the hosts as for the core', async () => {
    const list = 'from cadastre_archive import *; print(*KEYS, SNAPSHOT)';
    const env = { PYTHONPATH: packageFile('ansible/playbooks/module_utils') };
    const { stdout } = await workspace().run('python3', ['-Bc', list], { env });
    expect(stdout.split(' ')).toEqual(HOST_FILES);
  });
});
