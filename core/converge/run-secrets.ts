import type { Environment } from '../base/environment.ts';
import {
  environmentSecrets,
  exactMask,
  findSecrets,
  secretMask,
} from '../base/findings/secrets.ts';
import type { Variables } from '../base/yaml/value.ts';
import { runSecrets } from '../model/repository/secrets.ts';
import type { Step } from '../model/steps/step.ts';
import type { Masks } from './play-watch.ts';
import type { Target } from './target.ts';

/** What the steps have brought so far. It grows during a run. */
interface Learnt {
  readonly outputs: ReadonlyMap<string, Variables>;
  readonly sensitive: readonly string[];
}

interface LearntMasks extends Masks {
  /** The steps' outputs when the masks were made. */
  readonly learnt: string;
}

/** The secrets that a run knows of, and the masks that hide them. */
export class RunSecrets {
  readonly #target: Target;
  readonly #env: Environment;
  readonly #learnt: Learnt;
  #lastMasks: LearntMasks | undefined;
  #declared: readonly string[] | undefined;

  constructor(target: Target, env: Environment, learnt: Learnt) {
    this.#target = target;
    this.#env = env;
    this.#learnt = learnt;
  }

  /** Every value that a step could print, in a form that `findSecrets` can search. */
  valuesOf(step?: Step): unknown {
    const { topology, steps } = this.#target;
    const { outputs, sensitive } = this.#learnt;
    this.#declared ??= [...runSecrets(topology, steps), ...environmentSecrets(this.#env)];
    return [[...outputs.values()], step?.vars, { secrets: [...this.#declared, ...sensitive] }];
  }

  /** Steps bring new secrets as they end, and the masks are then made again. */
  masks(): Masks {
    const { outputs, sensitive } = this.#learnt;
    const learnt = JSON.stringify([[...outputs.values()], sensitive]);
    if (this.#lastMasks?.learnt !== learnt) {
      const secrets = findSecrets(this.valuesOf(), []).map(({ text }) => text);
      this.#lastMasks = { learnt, sentence: exactMask(secrets), output: secretMask(secrets) };
    }
    return this.#lastMasks;
  }
}
