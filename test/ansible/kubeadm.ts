import { realpathSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { findProgram } from '../../scripts/tools.ts';

/** A PATH with the kubeadm that `CADASTRE_TEST_KUBEADM` names, or else the API server's own. */
export function pathWithKubeadm() {
  const program = process.env.CADASTRE_TEST_KUBEADM ?? findProgram('kube-apiserver') ?? '';
  return [dirname(realpathSync(program)), process.env.PATH].join(delimiter);
}
