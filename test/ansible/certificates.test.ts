import { beforeAll, expect, it } from 'vitest';
import { aged, newAuthority } from '../support/certificates.ts';
import { describeWith } from '../support/requirements.ts';
import { Workspace } from '../support/workspace.ts';
import { ASKED, callFilter, clock, control, decide, worker } from './survey.ts';

const PKI = '/etc/kubernetes/pki';
const CA = `${PKI}/ca.crt`;
const API = `${PKI}/apiserver.crt`;
const ADMIN = '/etc/kubernetes/admin.conf';
const KUBELET = '/var/lib/kubelet/pki/kubelet-client-current.pem';
const NODES = ['cp1', 'w1'];
const DAYS = [-1, 15, 25, 59, 61, 300, 3000] as const;

type Days = Record<string, (typeof DAYS)[number]>;

describeWith(['ansible-playbook', 'openssl'], 'the plan for certificates', () => {
  const pems = new Map<number, string | undefined>();
  beforeAll(async () => {
    const folder = new Workspace();
    const { certificate, pem } = await newAuthority(folder.root);
    folder.remove();
    const daysToSurvey = (ASKED - Date.now() / 1000) / 86_400;
    for (const days of DAYS) {
      pems.set(days, (await aged({ certificate }, daysToSurvey + days, [pem])).certificate);
    }
  });

  const holding = (days: Days) => ({
    certificates: Object.fromEntries(
      Object.entries({ [CA]: 3000, ...days }).map(([path, left]) => [path, pems.get(left)]),
    ),
    keys: [`${PKI}/ca.key`],
  });

  function planFor(cp1: Days, { facts = {}, w1 = worker(), ...options } = {}) {
    const hosts = { cp1: control(NODES, { ...holding(cp1), ...facts }), w1 };
    const { plan, problems } = decide(hosts, options);
    const { ended, due, notices } = plan.renewals;
    const names = (renewals: Record<string, { renew: object }[]>) =>
      Object.entries(renewals).flatMap(([node, changes]) =>
        changes.flatMap(({ renew }) => Object.keys(renew).map((name) => `${node} ${name}`)),
      );
    return { ended: names(ended), due: names(due), said: [...notices, ...problems].join('\n') };
  }

  it('renews what ends within 60 days, and leaves a kubelet to renew its own', () => {
    const w1 = worker(holding({ [KUBELET]: 15 }));
    expect(planFor({ [API]: 59, [ADMIN]: 61 }, { w1 })).toEqual({
      ended: [],
      due: ['cp1 apiserver'],
      said: '',
    });
  });

  it('renews half-way what is declared to be short-lived', () => {
    const vars = { kubeadm_cluster_configuration: { certificateValidityPeriod: '960h0m0s' } };
    expect(planFor({ [API]: 25, [ADMIN]: 15 }, { vars }).due).toEqual(['cp1 admin.conf']);
  });

  it('sees through a renewal of the logins that was cut short', () => {
    const facts = { rollout: '/etc/cadastre/rollout/logins.tar' };
    expect(planFor({ [API]: 300, [ADMIN]: 300 }, { facts }).due).toEqual(['cp1 admin.conf']);
  });

  it('renews what has ended, and does not advise discarding the cluster', () => {
    const w1 = worker(holding({ [KUBELET]: -1 }));
    const { ended, said } = planFor({ [API]: -1 }, { facts: { cluster: null }, w1 });
    expect(ended).toEqual(['cp1 apiserver', 'w1 kubelet-client']);
    expect(said).toMatch(/^Certificates of cp1 have ended \(apiserver: .*renews them\.$/);
  });

  it.each([
    [-1, [expect.stringMatching(/^Certificates of cp1 have ended.*Run up first/)]],
    [15, []],
  ] as const)('lets a restore begin only on certificates that work: %i days', (days, problems) => {
    const cp1 = control(NODES, { ...holding({ [API]: days }), cluster: null });
    const w1 = worker(holding({ [KUBELET]: -1 }));
    const { plan, topology } = decide({ cp1, w1 }, { purpose: 'restore' });
    const given = [plan, { topology }, { version: '1.33.4', authority: 'ours' }];
    expect(callFilter('cadastre_restore_plan', 'restore_problems', ...given)).toEqual(problems);
  });

  it.each([
    ['the authority has ended', { [CA]: -1 }, {}, `The authority ${CA} ended on`],
    ["the authority's key is gone", {}, { keys: [] }, `${PKI}/ca.key is not there`],
    ['its clock is ahead', {}, clock(3600), 'disagree'],
    ['its clock is behind', {}, clock(-3600), 'disagree'],
  ] as const)('signs nothing on a host where %s', (_, days, facts, words) => {
    const w1 = worker(holding({ [KUBELET]: -1 }));
    const planned = planFor({ [API]: -1, ...days }, { facts: { ...facts, cluster: null }, w1 });
    expect(planned).toEqual({ ended: [], due: [], said: expect.stringContaining(words) });
    expect(planned.said).not.toMatch(/No API server|discard/);
  });

  it("changes nothing ahead of a preflight that will find someone else's host", () => {
    const w1 = worker({ marker: JSON.stringify({ name: 'other', target_kind: 'prod' }) });
    expect(planFor({ [API]: -1 }, { facts: { cluster: null }, w1 }).ended).toEqual([]);
  });

  it('says what it does not renew', () => {
    expect(planFor({ [API]: 15 }, { run: { limit: ['w1'] } })).toMatchObject({
      due: [],
      said: expect.stringContaining('This run leaves cp1 out.'),
    });
    expect(planFor({ [CA]: 300 }).said).toContain('up does not renew it');
    const facts = { certificates: { [ADMIN]: null } };
    expect(planFor({}, { facts }).said).toContain(`No certificate can be read in ${ADMIN}`);
  });

  it.each(['bootstrap', 'fetch'])('does not take a 401 for no API server, to %s', (purpose) => {
    const facts = { cluster: null, api_refusal: 'You must be logged in to the server' };
    expect(planFor({}, { facts, purpose }).said).toMatch(/^The API server of cp1 answers, [^\n]*$/);
  });

  it('does not renew, with its former names, a certificate that gets new ones', () => {
    const remake = { component: 'apiserver-certificate', certificate: 'apiserver' };
    const renew = { apiserver: API, 'front-proxy-client': 'other' };
    const due = { cp1: [{ component: 'kube-apiserver', renew }] };
    const decision = { nodes: { cp1: [remake] } };
    expect(callFilter('cadastre_certificates', 'with_due_renewals', decision, due).nodes).toEqual({
      cp1: [remake, { component: 'kube-apiserver', renew: { 'front-proxy-client': 'other' } }],
    });
  });
});
