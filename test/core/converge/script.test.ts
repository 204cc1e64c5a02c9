import { expect, it } from 'vitest';
import { KUBERNETES, useCluster } from '../../support/kubernetes/index.ts';
import { describeWith } from '../../support/requirements.ts';
import { ANSIBLE, play, publish, site, trace, traced } from './site.ts';

const SECRET = 'correct-horse-battery';

describeWith([...ANSIBLE, 'bash'], "a step's script", () => {
  it("gets a playbook's environment and variables, and claims no count of changes", async () => {
    const repo = site({
      first: { playbook: play([publish({ given: 'earlier' })]), outputs: ['given'] },
      cni: {
        needs: ['first'],
        run: 'cni.sh',
        env: { MODE: 'a b' },
        vars: { mtu: 1400 },
        read: play([publish({ present: true, id: 'found' })]),
        outputs: ['id'],
      },
      last: { needs: ['cni'], playbook: play([trace('{{ id }}')]) },
    });
    repo.write({
      'cni.sh': `{
        echo "$MODE $EXPECTED_STACK_ID $(basename "$KUBECONFIG")"
        grep -o -m 1 node1 "$ANSIBLE_INVENTORY"
        node -p 'const v = require(process.env.CADASTRE_VARS); [v.given, v.mtu, v.cadastre.step].join()'
      } >> ../trace`,
    });
    const { whole, steps } = await repo.json('up', '--yes');
    expect([whole, steps[1].changed]).toEqual([true, undefined]);
    expect(traced(repo)).toEqual(['a b site site.yaml', 'node1', 'earlier,1400,cni', 'found']);
  });

  it('does not run in a check or under --limit, and says so', async () => {
    const repo = site({ cni: { run: 'cni.sh' } });
    repo.write({ 'cni.sh': 'echo ran >> ../trace' });
    const skipped = (reason: RegExp) => [
      {
        name: 'cni',
        status: 'skipped',
        seconds: expect.any(Number),
        reason: expect.stringMatching(reason),
      },
    ];
    expect((await repo.json('up', '--check')).steps).toEqual(skipped(/cannot be checked/));
    expect((await repo.json('up', '--yes', '--limit', 'cp1')).steps).toEqual(skipped(/--limit/));
    expect(traced(repo)).toEqual([]);
  });

  it("fails with its last lines, less its env's secrets", async () => {
    const repo = site({ cni: { run: 'cni.sh', env: { API_TOKEN: SECRET } } });
    repo.write({ 'cni.sh': 'echo "no way in with $API_TOKEN" >&2; exit 3' });
    const { stdout, stderr } = await repo.cadastre('up', '--yes');
    expect(stdout).toMatch(/cni\.sh exited with 3\.\s+no way in with/);
    expect(`${stdout}${stderr}`).not.toContain(SECRET);
  });

  it('is refused before the run if it cannot be started', async () => {
    const repo = site({ cni: { run: 'cni.py' } });
    repo.write({ 'cni.py': '' });
    expect(await repo.cadastre('up', '--yes')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('chmod +x'),
    });
  });
});

describeWith([...ANSIBLE, ...KUBERNETES], 'a script with no signal', () => {
  const cluster = useCluster();

  it("is not run on another topology's cluster, and is named by status --deep", async () => {
    const repo = site({ cni: { run: 'cni.sh' } }, { kubeconfig: cluster.kubeconfig });
    repo.write({ 'cni.sh': 'echo ran >> ../trace' });
    await cluster.mark('other');
    expect(await repo.cadastre('up', '--yes')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('"other"'),
    });
    expect(traced(repo)).toEqual([]);

    await cluster.mark('site');
    expect((await repo.json('status', '--deep')).unwatched).toContainEqual({
      subject: 'step cni',
      reason: 'It has no read playbook.',
    });
  });
});
