import type { Problem } from '@ballast/shared/policies/parse-policy';
import type { Draft } from './draft.ts';
import type { JsonSchema } from './shape.ts';

export interface FieldProps {
  schema: JsonSchema;
  label: string;
  draft: Draft;
  onChange: (draft: Draft) => void;
  /** Those at or below this field, with paths relative to it. */
  problems: Problem[];
  /** Values to offer while typing, such as the names of services. */
  suggest: (schema: JsonSchema, key: string) => string[];
  /** The field's key in its group. */
  name?: string;
  /** What errors call it, where that is not its label: a map's errors may be about the key or the value. */
  subject?: string;
  isOptional?: boolean;
  isRequired?: boolean;
}

export function problemsUnder(problems: Problem[], step: string | number): Problem[] {
  return problems.filter(({ path }) => path[0] === step).map(({ path, message }) => ({ path: path.slice(1), message }));
}

export function sentences(label: string, problems: Problem[]): string[] {
  return [...new Set(problems.map(({ path, message }) => `${path.length > 0 ? 'Each entry' : label} ${message}`))];
}
