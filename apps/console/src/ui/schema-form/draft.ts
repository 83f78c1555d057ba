import type { Problem } from '@ballast/shared/policies/parse-policy';
import { entrySchema, type JsonSchema, membersOf, shapeOf } from './shape.ts';

/** A value as it was typed, valid or not, so that nothing is lost or reformatted under the cursor. */
export interface Draft {
  text: string;
  /** A group's members, a list's items or a map's rows. An optional group that is left out has none. */
  entries?: Entry[];
}

export interface Entry {
  key: string;
  draft: Draft;
}

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

/** Typed fields start empty and show their default as a placeholder; the others start at their default. */
export function toDraft(schema: JsonSchema, value: unknown, isOptional = false): Draft {
  const start = value ?? schema.default;
  switch (shapeOf(schema)) {
    case 'text':
    case 'number':
      return { text: asText(value ?? schema.const) };
    case 'json':
      return { text: JSON.stringify(value) ?? '' };
    case 'choice':
    case 'flag':
      return { text: asText(start) };
    case 'words':
      return { text: Array.isArray(start) ? start.join(', ') : '' };
    case 'group': {
      if (start === undefined && isOptional) return { text: '' };
      const entries = membersOf(schema).map((member) => ({
        key: member.key,
        draft: toDraft(member.schema, isRecord(start) ? start[member.key] : undefined, member.isOptional),
      }));
      return { text: '', entries };
    }
    case 'list':
    case 'map': {
      const pairs = isRecord(start) ? Object.entries(start) : [];
      return { text: '', entries: pairs.map(([key, each]) => ({ key, draft: toDraft(entrySchema(schema), each) })) };
    }
  }
}

/** Text that is not JSON stays text, so that validation can quote it back. */
function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The value that a draft stands for; undefined leaves the field out. */
export function fromDraft(schema: JsonSchema, { text, entries }: Draft, isOptional = false): unknown {
  const trimmed = text.trim();
  const ofEntry = (draft: Draft) => fromDraft(entrySchema(schema), draft) ?? '';
  const unlessEmpty = <Item>(items: Item[]) => (items.length === 0 && isOptional ? undefined : items);
  switch (shapeOf(schema)) {
    case 'text':
      return (schema.multiline ? text : trimmed) || undefined;
    case 'choice':
      return schema.enum?.find((choice) => asText(choice) === text);
    case 'number':
    case 'flag':
    case 'json':
      return trimmed === '' ? undefined : jsonOrText(trimmed);
    case 'words':
      return unlessEmpty(trimmed.split(/[\s,]+/).flatMap((word) => (word ? [ofEntry({ text: word })] : [])));
    case 'list':
      return unlessEmpty((entries ?? []).map(({ draft }) => ofEntry(draft)));
    case 'map': {
      const rows = unlessEmpty((entries ?? []).map(({ key, draft }) => [key.trim(), ofEntry(draft)] as const));
      return rows && Object.fromEntries(rows);
    }
    case 'group': {
      if (!entries) return undefined;
      const values = membersOf(schema).map((member) => {
        const draft = entries.find(({ key }) => key === member.key)?.draft;
        return [member.key, draft && fromDraft(member.schema, draft, member.isOptional)] as const;
      });
      return Object.fromEntries(values.filter(([, value]) => value !== undefined));
    }
  }
}

/** Faults that `fromDraft` would hide from validation: of two rows with one key, only the last survives. */
export function draftProblems(schema: JsonSchema, { entries = [] }: Draft, path: Problem['path'] = []): Problem[] {
  const shape = shapeOf(schema);
  const keys = entries.map(({ key }) => key.trim());
  return entries.flatMap(({ key, draft }, index) => {
    const at = [...path, shape === 'list' ? index : key.trim()];
    if (shape === 'map' && key.trim() === '') return [{ path: at, message: 'needs a name' }];
    if (shape === 'map' && keys.indexOf(key.trim()) < index) return [{ path: at, message: 'is given twice' }];
    return draftProblems(schema.properties?.[key] ?? entrySchema(schema), draft, at);
  });
}
