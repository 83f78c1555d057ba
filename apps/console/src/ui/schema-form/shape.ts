/** The part of JSON Schema that the form reads, with the keywords that `field()` adds. */
export interface JsonSchema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  const?: unknown;
  examples?: string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  unit?: string;
  multiline?: boolean;
  refersTo?: string;
}

/** How a schema is edited. `words` is a list typed on one line; `json` takes whatever fits no other shape. */
export type Shape = 'text' | 'number' | 'choice' | 'flag' | 'words' | 'json' | 'group' | 'list' | 'map';

/** Values of these units never hold a comma or a space. */
const WORD_UNITS = ['name', 'service', 'tenant', 'method'];

export function shapeOf(schema: JsonSchema): Shape {
  const types = [schema.type].flat();
  if (schema.enum) return 'choice';
  if (types.includes('string')) return 'text';
  if (schema.type === 'integer' || schema.type === 'number') return 'number';
  if (schema.type === 'boolean') return 'flag';
  if (schema.properties) return 'group';
  if (schema.items) {
    return shapeOf(schema.items) === 'number' || WORD_UNITS.includes(schema.items.unit ?? '') ? 'words' : 'list';
  }
  return typeof schema.additionalProperties === 'object' ? 'map' : 'json';
}

/** The schema of a list's items or a map's values. */
export function entrySchema({ items, additionalProperties }: JsonSchema): JsonSchema {
  return items ?? (typeof additionalProperties === 'object' ? additionalProperties : {});
}

export interface Member {
  key: string;
  schema: JsonSchema;
  /** Leaving it out has a meaning of its own: it is neither required nor defaulted. */
  isOptional: boolean;
  isRequired: boolean;
}

export function membersOf(group: JsonSchema): Member[] {
  return Object.entries(group.properties ?? {}).map(([key, schema]) => {
    const isRequired = group.required?.includes(key) ?? false;
    return { key, schema, isRequired, isOptional: !isRequired && schema.default === undefined };
  });
}
