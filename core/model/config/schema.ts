import { posix } from 'node:path';
import * as z from 'zod/mini';
import {
  choice,
  editorHints,
  expected,
  field,
  flag,
  integer,
  matching,
  notText,
  Refusal,
  text,
  textField,
} from '../../base/fields/fields.ts';
import { list, named, optional, section, sparseList } from '../../base/fields/structures.ts';
import { variables } from '../../base/fields/variables.ts';
import { quote } from '../../base/text.ts';
import { SpeltNumber } from '../../base/yaml/scalars.ts';
import { isMapping } from '../../base/yaml/value.ts';
import type { Needs, StepDefinition } from '../steps/step.ts';
import { checkGroupName } from '../topology/fields.ts';
import { BACKENDS, EXPOSITION_MODES, ROLES, TERRAINS } from '../topology/topology.ts';
import { FORMAT, SCENARIO_TYPES } from './config.ts';
import { installers } from './installers.ts';
import { environment, limit, oneOrSeveral, tags } from './step-fields.ts';

const DAY = 86_400;
const LONGEST_PATH = 4096;

export function repositoryPath(): z.ZodMiniType<string> {
  return textField({}, readPath);
}

function readPath(typed: string): string | Refusal {
  const path = posix.normalize(typed).replace(/(?<=.)\/$/, '');
  const confined =
    path.length <= LONGEST_PATH &&
    !/^\/|^\.\.(?:\/|$)|(?:^|\/)\.git(?:\/|$)|\p{Cc}|\\/iu.test(path);
  return confined
    ? path
    : new Refusal(`cannot be ${quote(typed)}. Use a relative path inside the repository.`);
}

/** A playbook, or `true` for the one that makes the step. */
function playbookOrSame(): z.ZodMiniType<string | true> {
  return field({ anyOf: [{ type: 'string' }, { const: true }] }, (value) => {
    if (value === true) return value;
    return typeof value === 'string' || typeof value === 'number'
      ? readPath(String(value).trim())
      : expected('the path of one playbook, or true', value);
  });
}

function checkStepName(name: string): Refusal | undefined {
  if (/^[a-z][a-z0-9_-]{0,62}$/.test(name)) return undefined;
  return new Refusal(
    'is not a valid name. Start with a letter, and use lower-case letters, digits and hyphens.',
  );
}

function stepName(): z.ZodMiniType<string> {
  return textField({}, (name) => name.toLowerCase());
}

const format = field({ const: FORMAT }, (value) =>
  value === FORMAT ||
  value === String(FORMAT) ||
  (value instanceof SpeltNumber && value.value === FORMAT)
    ? FORMAT
    : new Refusal(`is not ${FORMAT}, which this release reads. Upgrade Cadastre.`),
);

// One list stands for the same list on each backend.
const needs: z.ZodMiniType<Needs> = z.pipe(
  z.transform((value: unknown): unknown =>
    isMapping(value) ? value : { ceph: value, 'local-path': value },
  ),
  section(() => ({
    ceph: optional(list(stepName()), 'On Ceph.'),
    'local-path': optional(list(stepName()), 'On local-path.'),
  })),
);
editorHints.add(needs, { orNames: true });

const statusValue = field({}, (value): string[] | Refusal => {
  // To YAML a bare True is a boolean, while a condition's status is the word.
  if (typeof value === 'boolean') return value ? ['true', 'True'] : ['false', 'False'];
  if (value instanceof SpeltNumber) return notText(value);
  return typeof value === 'object' ? new Refusal('must be one word.') : [String(value)];
});
const statusValues = z.pipe(
  list(statusValue),
  z.transform((spellings: string[][]) => spellings.flat()),
);
const statusMatches = list(
  section(() => ({
    path: matching(/^[\w-]+(?:\.[\w-]+)*$/, 'Use a path such as status.phase.'),
    equals: statusValues,
  })),
);
const objectName = matching(/^[\w][\w.:-]*$/, "Use the object's name.");

const signal = section(() => ({
  apiVersion: optional(
    matching(/^(?:[\w.-]+\/)?\w+$/, 'Use GROUP/VERSION.'),
    'Needed for a custom resource.',
  ),
  kind: matching(/^[A-Za-z]\w*$/, 'Use a kind such as Deployment.'),
  namespace: optional(objectName, 'Left out for an object that has none.'),
  name: objectName,
  ready: optional(statusMatches, 'The object is ready when all of these match.'),
  failed: optional(statusMatches, 'Any one of these fails the step at once.'),
}));

const chart = section(() => ({
  name: optional(
    matching(/^\w[\w./:-]*$/, "Use the chart's name."),
    "The chart's name in its repository.",
  ),
  repo: optional(
    matching(/^(?:https?|oci):\/\/\S+$/, 'Use an https:// or oci:// URL.'),
    'The chart repository.',
  ),
  version: optional(matching(/^\w[\w.+-]*$/, 'Use one exact version.'), 'The version to install.'),
  path: optional(repositoryPath(), 'A chart in this repository, in place of name and repo.'),
  release: optional(objectName, "Default the step's name."),
  namespace: objectName,
  values: optional(variables(), "The chart's values."),
}));

const step: z.ZodMiniType<StepDefinition> = section(() => ({
  needs: optional(
    needs,
    'Steps that it brings with it and runs after: a list, or a list for each backend.',
  ),
  before: optional(list(stepName()), 'Steps that wait for it.'),
  modifies: optional(stepName(), 'The step whose work it changes. It needs that step.'),
  backend: optional(choice(BACKENDS), 'The only backend with which it makes sense.'),
  playbook: optional(
    oneOrSeveral(repositoryPath()),
    'The playbook that it runs, or several in order.',
  ),
  tags: optional(tags(), 'Runs only the tasks with these tags. Each must match a task.'),
  limit: optional(limit(), 'The groups and nodes to which its playbooks keep.'),
  env: optional(environment(), 'Environment variables for its playbooks, script or OpenTofu.'),
  run: optional(repositoryPath(), 'A script for the control machine, in place of a playbook.'),
  chart: optional(chart, 'A Helm chart to install, in place of a playbook.'),
  tofu: optional(repositoryPath(), 'A folder in which to run OpenTofu, in place of a playbook.'),
  read: optional(
    playbookOrSame(),
    'A playbook that publishes "present" and the outputs, or true if its own playbook does.',
  ),
  destroy: optional(
    playbookOrSame(),
    'The playbook that undoes it, or true if its own playbook does.',
  ),
  reads: optional(list(repositoryPath()), 'More files, folders or globs whose change affects it.'),
  signal: optional(list(signal), 'The objects that show it in the cluster.'),
  outputs: optional(
    list(matching(/^[A-Za-z_]\w*$/, 'Use a variable name.')),
    'What it publishes for later steps.',
  ),
  vars: optional(variables(), 'Variables for this step alone.'),
  timeout: optional(integer(1, DAY), 'Seconds that its gate may wait.'),
  idempotent: optional(flag(), 'With false, a replay may change things.'),
  empty_plays: optional(
    flag(),
    "With true, some of its plays may reach no host, as Kubespray's do.",
  ),
  bench: optional(flag(), 'With true, a bench runs it although it has no signal.'),
}));

const artifact = section(() => ({
  topology: text(),
  template: repositoryPath(),
  output: repositoryPath(),
  vars: optional(variables(), 'More variables for the template.'),
}));

const variableRule = section(() => ({
  when: optional(
    section(() => ({
      backend: optional(list(choice(BACKENDS)), 'The storage backend.'),
      terrain: optional(list(choice(TERRAINS)), 'The terrain.'),
      layer: optional(list(stepName()), 'A layer that the topology has.'),
      exposition: optional(
        list(choice(EXPOSITION_MODES, { gateway: 'lb-ipam', hostport: 'nodeport' })),
        'The mode.',
      ),
      hardening: optional(flag(), 'Whether hardening is on.'),
    })),
    'Every condition must hold.',
  ),
  set: variables(),
}));

const scenario = section(() => ({
  id: matching(/^\w[\w.-]*$/, 'Use letters, digits and hyphens.'),
  type: choice(SCENARIO_TYPES),
  run: repositoryPath(),
  description: optional(text(), 'What it shows.'),
  offensive: optional(flag(), 'With true it is refused on a prod target, as chaos is.'),
  timeout: optional(integer(1, DAY), 'Seconds that it may run.'),
  needs: optional(
    section(() => ({
      layers: optional(list(stepName()), 'Layers that the topology must have.'),
      nodes: optional(integer(1, 10_000), 'The fewest nodes.'),
    })),
    'When it applies.',
  ),
}));

const proofLimit = section(
  () => ({
    max_age_days: optional(integer(1, 3650), 'When its proof goes stale.'),
    blocking: optional(flag(), 'With false, a stale or missing proof of it only warns.'),
  }),
  'max_age_days',
);

const proof = section(
  () => ({
    required: optional(flag(), 'With true, a change needs a bench proof. Default false.'),
    max_age_days: optional(integer(1, 3650), 'When a proof goes stale. Default 30.'),
    scenarios: optional(
      list(text()),
      'The ids or types of the scenarios that every proof plays, or all.',
    ),
    limits: optional(
      named(() => undefined, proofLimit, {}),
      'What differs for some topologies, by name.',
    ),
  }),
  'required',
);

const install = section(() => ({
  check_impact: optional(
    flag(),
    'With true, an install whose impact is blocked, or cannot be read, needs allow-destructive. Default false.',
  ),
  on_merge: optional(flag(), 'With true, a merge that changes it starts its install.'),
  after: optional(
    list(text()),
    'Topologies that must first converge on the changes that they share with it.',
  ),
}));

export const configSchema = section(() => ({
  format: optional(format, 'Built-in generated bytes never change within a format.'),
  topologies: optional(
    list(repositoryPath()),
    'Globs. Default topologies/*.yaml and topologies/*.yml.',
  ),
  generated: optional(repositoryPath(), 'The folder of generated files. Default generated.'),
  registry: optional(repositoryPath(), 'The drift registry. Default drifts.yaml.'),
  history: optional(
    list(repositoryPath()),
    'The folder of run records, then any older histories. Default runs.',
  ),
  extra_keys: optional(
    list(text()),
    "The repository's own top-level sections, passed on as variables.",
  ),
  artifacts: optional(sparseList(artifact), 'Jinja templates whose output is held byte-identical.'),
  groups: optional(
    named(checkGroupName, list(choice(ROLES)), []),
    'More inventory groups, filled by role.',
  ),
  installers: optional(installers, "What the site's own installer calls its groups and settings."),
  aliases: optional(named(checkStepName, needs, []), 'Names for sets of layers.'),
  vars: optional(sparseList(variableRule), 'Variables for the topologies that match, in order.'),
  steps: optional(named(checkStepName, step, {}), 'More steps, or fields of built-in ones.'),
  scenarios: optional(sparseList(scenario), "The repository's own scenarios."),
  proof: optional(proof, 'What a bench proof must meet.'),
  installs: optional(
    named(() => undefined, install, {}),
    'What the install workflow asks of each topology, by name.',
  ),
}));

export type ConfigDeclaration = z.output<typeof configSchema>;
