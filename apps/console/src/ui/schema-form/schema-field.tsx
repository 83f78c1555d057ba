import { clsx } from 'clsx';
import { ArrowUp, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../button.tsx';
import { FieldErrors, TextField } from '../field.tsx';
import { type Entry, toDraft } from './draft.ts';
import { type FieldProps, problemsUnder, sentences } from './field-props.ts';
import { entrySchema, type JsonSchema, membersOf, shapeOf } from './shape.ts';
import { ValueField } from './value-field.tsx';

const isNested = (schema: JsonSchema) => ['group', 'list', 'map'].includes(shapeOf(schema));

/** The controls for any schema. Groups, lists and maps nest to any depth. */
export function SchemaField(props: FieldProps) {
  if (!isNested(props.schema)) return <ValueField {...props} />;
  return shapeOf(props.schema) === 'group' ? <GroupField {...props} /> : <RowsField {...props} />;
}

/** A group's fields with no frame around them. `omit` names those that the page shows elsewhere. */
export function MemberFields({
  schema,
  draft,
  onChange,
  problems,
  suggest,
  omit = [],
}: FieldProps & { omit?: string[] }) {
  const entries = draft.entries ?? [];
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      {membersOf(schema).map(({ key, ...member }, index) => {
        const entry = entries[index];
        if (!entry || omit.includes(key) || member.schema.const !== undefined) return null;
        return (
          <div key={key} className={clsx((isNested(member.schema) || member.schema.multiline) && 'col-span-full')}>
            <SchemaField
              {...member}
              name={key}
              label={member.schema.title ?? key}
              draft={entry.draft}
              onChange={(next) => onChange({ ...draft, entries: entries.with(index, { key, draft: next }) })}
              problems={problemsUnder(problems, key)}
              suggest={suggest}
            />
          </div>
        );
      })}
    </div>
  );
}

function Frame({ legend, field, children }: { legend: ReactNode; field: FieldProps; children: ReactNode }) {
  const own = field.problems.filter(({ path }) => path.length === 0);
  return (
    <fieldset className="flex min-w-0 flex-col gap-3 border-l-2 pl-3">
      <legend className="float-left text-[13px] font-medium">{legend}</legend>
      {field.schema.description && <p className="-mt-2.5 text-xs text-muted">{field.schema.description}</p>}
      <FieldErrors errors={sentences(field.subject ?? field.label, own)} />
      {children}
    </fieldset>
  );
}

function GroupField(props: FieldProps) {
  const { schema, label, draft, onChange, isOptional } = props;
  const toggle = (
    <label className="flex items-center gap-2">
      <input
        type="checkbox"
        className="size-4"
        checked={draft.entries !== undefined}
        onChange={(event) => onChange(toDraft(schema, undefined, !event.target.checked))}
      />
      {label}
    </label>
  );
  return (
    <Frame legend={isOptional ? toggle : label} field={props}>
      {draft.entries && <MemberFields {...props} />}
    </Frame>
  );
}

function RowsField(props: FieldProps) {
  const { schema, label, draft, onChange, problems, suggest } = props;
  const entries = draft.entries ?? [];
  const isMap = shapeOf(schema) === 'map';
  const rowSchema = entrySchema(schema);
  const setEntries = (next: Entry[]) => onChange({ ...draft, entries: next });
  return (
    <Frame legend={label} field={props}>
      {entries.map((entry, index) => (
        <div key={index} className="flex items-start gap-2">
          <div className={clsx('grid min-w-0 grow gap-2', isMap && !isNested(rowSchema) && 'grid-cols-2')}>
            {isMap && (
              <TextField
                label={`Name ${index + 1}`}
                value={entry.key}
                onChange={(event) => setEntries(entries.with(index, { ...entry, key: event.target.value }))}
              />
            )}
            <SchemaField
              schema={rowSchema}
              subject={isMap ? entry.key.trim() || 'This row' : undefined}
              label={`${isMap ? 'Value' : 'Entry'} ${index + 1}`}
              draft={entry.draft}
              onChange={(next) => setEntries(entries.with(index, { ...entry, draft: next }))}
              problems={problemsUnder(problems, isMap ? entry.key.trim() : index)}
              suggest={suggest}
            />
          </div>
          <div className="mt-6 flex flex-col">
            <Button
              look="quiet"
              aria-label={`Remove entry ${index + 1} of ${label}`}
              onClick={() => setEntries(entries.toSpliced(index, 1))}
            >
              <Trash2 />
            </Button>
            {!isMap && index > 0 && (
              <Button
                look="quiet"
                aria-label={`Move entry ${index + 1} of ${label} up`}
                onClick={() => setEntries(entries.toSpliced(index, 1).toSpliced(index - 1, 0, entry))}
              >
                <ArrowUp />
              </Button>
            )}
          </div>
        </div>
      ))}
      <Button
        className="self-start"
        aria-label={`Add to ${label}`}
        onClick={() => setEntries([...entries, { key: '', draft: toDraft(rowSchema, undefined) }])}
      >
        <Plus /> Add
      </Button>
    </Frame>
  );
}
