import { KINDS } from '@ballast/shared/policies/kinds';
import type { Problem } from '@ballast/shared/policies/parse-policy';
import type { Policy } from '@ballast/shared/policies/policy';
import * as z from 'zod';

export interface Reference {
  path: Problem['path'];
  kind: string;
  name: string;
}

/** The other policies that a policy names, in fields that are marked `refersTo`. */
export function referencesOf(policy: Policy): Reference[] {
  return walk(KINDS[policy.kind].spec, policy.spec, ['spec']);
}

function walk(schema: z.core.$ZodType, value: unknown, path: Problem['path']): Reference[] {
  if (value === undefined) return [];
  const kind = z.globalRegistry.get(schema)?.refersTo;
  if (typeof kind === 'string') return [value].flat().map((name) => ({ path, kind, name: name as string }));
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return walk(def.innerType, value, path);
  if (def.type === 'array')
    return (value as unknown[]).flatMap((item, index) => walk(def.element, item, [...path, index]));
  if (def.type !== 'object') return [];
  const fields = value as Record<string, unknown>;
  return Object.entries(def.shape).flatMap(([key, field]) => walk(field, fields[key], [...path, key]));
}
