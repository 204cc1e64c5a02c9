import { expect, it } from 'vitest';
import { admitImpact } from '../../../../core/converge/admission/impact.ts';
import { mayChangeNodes } from '../../../../core/converge/forecast.ts';
import { type Impact, reportOf, unanswered } from '../../../../core/converge/impact/report.ts';
import { commentText, impactNotice } from '../../../../core/converge/pulls/notice.ts';
import { COMMENT_LIMIT } from '../../../../core/systems/github/sticky-comment.ts';

const PULL = {
  number: 1,
  url: '',
  head: 'abc',
  headBranch: 'x',
  baseBranch: 'main',
  isByBot: false,
};
const UNKNOWN = unanswered('Pods', 'They may not be listed.', 'Extend the role.');

function reportWith(...kinds: Impact['kind'][]) {
  const impacts = kinds.map((kind, index) => ({
    kind,
    node: 'w1',
    subject: `Deployment/shop/app-${index}`,
    message: 'It is on w1.',
    remedy: 'Move it.',
  }));
  return reportOf([], [{ impacts }]);
}

function noticeOf(...reports: ReturnType<typeof unanswered>[]) {
  const impacts = reports.map((report, index) => ({ topology: `site${index}`, report }));
  return impactNotice(PULL, impacts, new Date('2030-01-02T03:04:05Z'));
}

it('gives the status of the worst topology, and never calls an unknown one a success', () => {
  expect(noticeOf(reportWith(), reportWith('downtime')).state).toBe('success');
  expect(noticeOf(reportWith(), UNKNOWN).state).toBe('error');
  expect(noticeOf(UNKNOWN, reportWith('no-room')).state).toBe('failure');
});

it('fits a huge answer in a comment, and keeps each verdict, what blocks, and the time', () => {
  const huge = reportWith(...Array(3000).fill('downtime'), 'data-lost');
  const text = commentText(noticeOf(huge, huge, UNKNOWN));
  expect(text.length).toBeLessThanOrEqual(COMMENT_LIMIT);
  expect(text).toMatch(/site1`: blocked.*data-lost.*Cut to fit.*site2`: unknown.*02 03:04 UTC/s);
});

it("shows the cluster's words as text", () => {
  const words = '@team <img src=x> [a](b)\n# Clear';
  const entry = { subject: `Pod/shop/\`${words}`, message: words, remedy: words };
  const impacts = [{ ...entry, kind: 'no-room', node: words } as const];
  const report = reportOf([{ action: 'retire', node: words }], [{ impacts, unknown: [entry] }]);
  const outsideCode = noticeOf(report).text.replace(/``.*?``/g, '');
  expect(outsideCode).toContain('Clear');
  expect(outsideCode).not.toMatch(/(?<!\\)<img|(?<!\\)\[a\]\(|^# Clear|(?<!`)@team/m);
});

it('admits an install that is blocked or unread only with allow-destructive', () => {
  expect(() => admitImpact(reportWith('downtime'), false)).not.toThrow();
  expect(() => admitImpact(reportWith('downtime', 'no-room'), false)).toThrow(/blocked.*app-1/);
  expect(() => admitImpact(UNKNOWN, false)).toThrow(/unknown.*Extend the role.*allow-destructive/);
  expect(() => admitImpact(UNKNOWN, true)).not.toThrow();
  const unmodelled = { subject: 'Pod/shop/db-1', message: 'An operator has it.', remedy: '' };
  expect(() => admitImpact(reportOf([], [{ unknown: [unmodelled] }]), false)).not.toThrow();
});

it('takes the nodes to stay as they are only where the hosts need nothing, or hold no cluster', () => {
  const planOf = (...kinds: string[]) => ({
    actions: kinds.map((action) => ({ action, node: 'a' })),
  });
  expect([planOf(), planOf('init', 'join')].map(mayChangeNodes)).toEqual([false, false]);
  const doubtful = [planOf('retire'), { actions: null }, { actions: [], unplanned: 'Stopped.' }];
  expect(doubtful.map(mayChangeNodes)).toEqual([true, true, true]);
});
