import { CadastreError } from '../../core/base/errors.ts';
import { readAccess } from '../../core/converge/access/access.ts';
import { servingLayers } from '../../core/converge/access/addresses.ts';
import type { UpRequest } from '../../core/converge/plan.ts';
import type { Target } from '../../core/converge/target.ts';
import { addressLines } from '../access-report.ts';
import { type Epilogue, type PerformOptions, perform } from '../perform.ts';
import type { ExitCode, Shell } from '../shell.ts';
import { openTarget, targetArguments } from '../target.ts';

type UpFlags = PerformOptions & Omit<UpRequest, 'command'>;

export async function up(
  shell: Shell,
  name: string | undefined,
  options: UpFlags,
): Promise<ExitCode> {
  const { to, only, limit, missing, check, claim } = options;
  const target = await openTarget(shell, name, options, 'changes');
  const request = { command: 'up', to, only, limit, missing, check, claim } as const;
  return perform(shell, target, request, options, addressesAfter(shell, target, options));
}

/** The addresses of the run's layers. The run has passed, so failing to read them fails nothing. */
function addressesAfter(shell: Shell, target: Target, { check, kubeconfig }: UpFlags): Epilogue {
  return async (record) => {
    const steps = record.steps.map(({ name }) => name);
    const serves = servingLayers(target.steps).some(({ name }) => steps.includes(name));
    if (check || record.status !== 'passed' || !serves) return {};
    try {
      const report = await readAccess(target, { steps }, { env: shell.env, kubeconfig });
      const hint = `To log in, see: cadastre access ${targetArguments(target)}`;
      return {
        lines: report.services.length > 0 ? ['', ...addressLines(report), hint] : [],
        json: { services: report.services },
      };
    } catch (error) {
      if (!(error instanceof CadastreError)) throw error;
      return { lines: [`The layers' addresses cannot be read. ${error.problem}`] };
    }
  };
}
