import { expect, it } from 'vitest';
import { packageFile } from '../../core/package-files.ts';
import { ACT, isolated } from '../support/act.ts';
import { describeWith } from '../support/requirements.ts';

describeWith(ACT, 'the shipped review workflow under act', () => {
  it('posts the comment, and fails a destructive change until it is labelled', async () => {
    const { opened, labelled } = await isolated(packageFile('test/action/review-under-act.ts'));
    expect(opened.comments, opened.log).toEqual([expect.stringContaining('10.200.0.0/16')]);
    expect(opened.log).toContain('risk=destructive');
    expect(opened.exitCode).toBe(1);
    expect(labelled.exitCode, labelled.log).toBe(0);
    expect(labelled.comments).toEqual([expect.stringContaining('allowed by the label')]);
  });
});
