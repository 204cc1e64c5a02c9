import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { statIfAny } from '../../base/files/disk.ts';
import { MASK } from '../../base/findings/secrets.ts';
import { runProcess } from '../../base/process/run.ts';
import { type Command, scriptCommand } from '../../base/process/script.ts';
import type { ScriptScenario } from '../../model/config/config.ts';
import { expandAliases, type StepCatalog } from '../../model/steps/catalog.ts';
import { needsBackend } from '../../model/steps/needed-settings.ts';
import { UNKNOWN } from '../../model/topology/unknown.ts';
import { needsLayers, needsNodes } from './needs.ts';
import { fail, skip } from './outcome.ts';
import type { Scenario } from './scenario.ts';
import type { Stage } from './stage.ts';

/** The conventional exit code for a skipped test, from Automake. */
const SKIP = 77;
const LINES_KEPT = 40;
const LONGEST_LINE = 500;

/** A repository's own scenario: exit 0 passes, 77 skips, and anything else fails. */
export function scriptScenario(declared: ScriptScenario, catalog: StepCatalog): Scenario {
  const { id, type, run, description = run, offensive, timeout, needs } = declared;
  return {
    id,
    type,
    description,
    offensive,
    script: run,
    timeoutMs: timeout && timeout * 1000,
    skipReason(topology) {
      const { backend } = topology.storage;
      const layers = needs?.layers ?? [];
      if (backend === UNKNOWN && layers.some((name) => needsBackend(catalog, name))) {
        return 'storage.backend is unknown';
      }
      return (
        needsLayers(topology, expandAliases(catalog, layers, backend)) ??
        needsNodes(topology, needs?.nodes ?? 0)
      );
    },
    play: (stage) => runScript(stage, run),
  };
}

async function runScript(stage: Stage, script: string): Promise<string> {
  const { root, env, cluster, topology, signal } = stage.venue;
  const [name, args] = commandFor(root, script);
  const timeUp = AbortSignal.timeout(Math.ceil(stage.remainingMs));
  let output: string[] = [];
  let inKey = false;
  const remedy = 'Check the #! line of the script, and that its lines end in LF.';
  const exitCode = await runProcess({ name, remedy }, args, {
    cwd: root,
    env: {
      ...env,
      KUBECONFIG: cluster.kubeconfig,
      EXPECTED_STACK_ID: topology.name,
      EXPECTED_TARGET_KIND: topology.target_kind,
    },
    signal: signal ? AbortSignal.any([signal, timeUp]) : timeUp,
    onLine(line) {
      if (!line.trim()) return;
      // Masked before it is cut, and as a key's line even once the key's first line is dropped.
      inKey &&= !line.includes('-----END ');
      const shown = inKey ? MASK : stage.mask(stripVTControlCharacters(line));
      inKey ||= /-----BEGIN .*PRIVATE KEY(?: BLOCK)?-----\s*$/.test(line);
      output = [...output.slice(1 - LINES_KEPT), shown.slice(0, LONGEST_LINE)];
    },
  }).catch((error) =>
    timeUp.aborted ? fail(`${script} ran out of time`, output) : Promise.reject(error),
  );
  if (exitCode === 0) return output.at(-1) ?? `${script} exited 0`;
  if (exitCode === SKIP) skip(output.at(-1) ?? `${script} exited ${SKIP}`, output);
  return fail(`${script} exited ${exitCode}`, output);
}

function commandFor(root: string, script: string): Command {
  const file = resolve(root, script);
  if (!statIfAny(file)?.isFile()) fail(`there is no script ${script}`);
  return scriptCommand(file) ?? fail(`${script} is not executable: run chmod +x on it`);
}
