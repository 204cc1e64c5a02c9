// A step's `run`: a script on the control machine, with what a playbook would get.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CadastreError } from '../base/errors.ts';
import { statIfAny } from '../base/files/disk.ts';
import { runProcess } from '../base/process/run.ts';
import { type Command, scriptCommand } from '../base/process/script.ts';
import { quote } from '../base/text.ts';
import type { Step } from '../model/steps/step.ts';
import { withoutHelmTarget, writeInventory } from '../systems/ansible/playbook.ts';
import { ansibleEnvironment, findAnsibleConfig } from '../systems/ansible/settings.ts';
import type { Session } from './session.ts';
import { StepError } from './step-error.ts';

const LINES_KEPT = 20;

/** Refuses a script that cannot be started. */
export function requireScript(root: string, { name }: Step, script: string): Command {
  const file = resolve(root, script);
  const command = statIfAny(file)?.isFile() ? scriptCommand(file) : undefined;
  if (command) return command;
  throw new CadastreError(
    `The step ${name} runs ${quote(script)}, which is not an executable file.`,
    `Run "chmod +x" on it, or correct steps.${name}.run in cadastre.yaml.`,
  );
}

/** Runs the script from the repository's root, and throws unless it exits 0. */
export async function runScript(session: Session, step: Step, script: string): Promise<void> {
  const { root, config } = session.target;
  const [name, args] = requireScript(root, step, script);
  const { topology, work, vars, env } = await session.inputsFor(step);
  const folder = mkdtempSync(join(work, 'script-'));
  const lastLines: string[] = [];
  try {
    const varsFile = join(folder, 'vars.json');
    writeFileSync(varsFile, JSON.stringify(vars));
    const ansibleConfig = findAnsibleConfig(root, resolve(root, script), env);
    const verifyHostKeys = topology.catalog.terrain !== 'local';
    const remedy = `Check the #! line of ${script}, and that its lines end in LF.`;
    const exitCode = await runProcess({ name, remedy }, args, {
      cwd: root,
      env: {
        ...ansibleEnvironment(withoutHelmTarget(env), ansibleConfig, verifyHostKeys),
        // Nobody listens to the events of an Ansible that the script starts.
        CADASTRE_EVENT_FD: undefined,
        CADASTRE_VARS: varsFile,
        ANSIBLE_INVENTORY: writeInventory(folder, topology, config),
      },
      signal: session.options.signal,
      onLine(line) {
        if (line.trim() === '') return;
        session.log(step.name, line);
        if (lastLines.push(line) > LINES_KEPT) lastLines.shift();
      },
    });
    if (exitCode === 0) return;
    const said = session.secrets.masks().output(lastLines.join('\n'));
    const message = `${script} exited with ${exitCode}.\n${said}`.trim();
    throw new StepError({ step: step.name, message });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
