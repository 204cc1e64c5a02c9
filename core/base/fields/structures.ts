import * as z from 'zod/mini';
import { suggest } from '../text.ts';
import { isMapping } from '../yaml/value.ts';
import { editorHints, expected, MISSING, Refusal, refuse } from './fields.ts';

type Shape = Readonly<Record<string, z.ZodMiniType>>;
type Section<S extends Shape> = z.output<z.ZodMiniObject<S, z.core.$strip>>;

/** A key that may be left out, with the sentence that editors show for it. */
export function optional<T extends z.ZodMiniType>(
  schema: T,
  description: string,
): z.ZodMiniOptional<T> {
  const wrapped = z.optional(schema);
  editorHints.add(wrapped, { description });
  return wrapped;
}

/**
 * A mapping of known keys, where an empty key counts as left out. A bare value stands for its
 * `shorthand` key. The keys are declared when a file first has the section, since building every
 * schema would take a tenth of a short command's time.
 */
export function section<S extends Shape>(
  declareKeys: () => S,
  shorthand?: keyof S & string,
): z.ZodMiniType<Section<S>> {
  let declared: S | undefined;
  const shape = (): S => {
    declared ??= declareKeys();
    return declared;
  };
  const prepare = z.transform((value: unknown, payload): unknown => {
    if (isMapping(value)) return knownKeys(value, shape(), payload);
    if (shorthand && !Array.isArray(value)) return { [shorthand]: value };
    const examples = Object.keys(shape()).slice(0, 3).join(', ');
    return refuse(payload, expected(`a mapping, with keys such as ${examples}`, value));
  });
  return z.pipe(
    prepare,
    z.lazy(() => objectOf(shape(), shorthand)),
  );
}

function objectOf<S extends Shape>(shape: S, shorthand?: string): z.ZodMiniType<Section<S>> {
  const schema = z.object(shape);
  const required = Object.keys(shape).filter((key) => !(shape[key] instanceof z.ZodMiniOptional));
  editorHints.add(schema, {
    additionalProperties: false,
    shorthand,
    required: required.length > 0 ? required : undefined,
  });
  return schema;
}

/**
 * A list that keeps its empty items, so that indices match the file. A lone value stands for a list
 * of one.
 */
export function sparseList<T>(item: z.ZodMiniType<T>): z.ZodMiniType<(T | undefined)[]> {
  const prepare = z.transform((value: unknown): unknown =>
    Array.isArray(value) ? value.map((entry) => entry ?? undefined) : [value],
  );
  const schema = z.pipe(prepare, z.array(z.optional(item)));
  editorHints.add(schema, { loneItem: true });
  return schema;
}

export function list<T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> {
  const withoutGaps = z.transform((items: (T | undefined)[]) =>
    items.filter((entry) => entry !== undefined),
  );
  return z.pipe(sparseList(item), withoutGaps);
}

/** A mapping whose keys the user chooses. An empty entry is read as `empty`. */
export function named<T>(
  checkName: (name: string) => Refusal | undefined,
  item: z.ZodMiniType<T>,
  empty: unknown,
): z.ZodMiniType<Record<string, T>> {
  const prepare = z.transform((value: unknown, payload): unknown => {
    if (value === undefined) return refuse(payload, MISSING);
    if (!isMapping(value)) return refuse(payload, expected('a mapping of names', value));
    for (const name of Object.keys(value)) {
      const refusal = checkName(name);
      if (refusal) refuse(payload, refusal, [name]);
    }
    return Object.fromEntries(Object.entries(value).map(([name, entry]) => [name, entry ?? empty]));
  });
  return z.pipe(prepare, z.record(z.string(), item));
}

function knownKeys(
  mapping: Record<string, unknown>,
  shape: Shape,
  payload: z.core.ParsePayload,
): unknown {
  let filled = mapping;
  for (const key of Object.keys(mapping)) {
    if (!Object.hasOwn(shape, key)) {
      refuse(
        payload,
        new Refusal(`is not a known key. ${suggest(key, Object.keys(shape))}`, 'unknown-key'),
        [key],
      );
    } else if (mapping[key] === null || mapping[key] === '') {
      filled = { ...filled, [key]: undefined };
    }
  }
  return filled;
}
