import { jsonSchemaOf } from '../core/base/fields/json-schema.ts';
import { configSchema } from '../core/model/config/schema.ts';
import { topologyFileSchema } from '../core/model/topology/schema.ts';

/** The files in schema/, by their paths. A test holds the committed ones to these. */
export function schemaFiles(): Map<string, string> {
  const schemas = [
    ['schema/topology.json', jsonSchemaOf(topologyFileSchema, 'Cadastre topology')],
    ['schema/cadastre.json', jsonSchemaOf(configSchema, 'cadastre.yaml')],
  ] as const;
  return new Map(
    schemas.map(([path, schema]) => [path, `${JSON.stringify(schema, undefined, 2)}\n`]),
  );
}
