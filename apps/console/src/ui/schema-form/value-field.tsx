import { Field } from '../field.tsx';
import { asText } from './draft.ts';
import { type FieldProps, sentences } from './field-props.ts';
import { shapeOf } from './shape.ts';

/** A field with one control: text, a number, a choice, yes or no, a line of words, or JSON. */
export function ValueField(props: FieldProps) {
  const { schema, label, subject = label, name = '', draft, onChange, problems, suggest, isRequired } = props;
  const shape = shapeOf(schema);
  const bound = {
    value: draft.text,
    onChange: (event: { target: { value: string } }) => onChange({ text: event.target.value }),
  };
  const help = [schema.description, shape === 'words' && 'Separate with commas.'].filter(Boolean).join(' ');
  const example = schema.examples?.[0] && `e.g. ${schema.examples[0]}`;
  const placeholder = (shape !== 'words' && asText(schema.default)) || example;
  const choices = shape === 'flag' ? ['false', 'true'] : schema.enum?.map(asText);
  const suggestions = shape === 'text' ? [...suggest(schema, name), ...(schema.examples ?? [])] : [];

  return (
    <Field label={label} help={help} errors={sentences(subject, problems)} required={isRequired && shape !== 'words'}>
      {(control) => {
        if (choices) {
          return (
            <select {...control} {...bound}>
              {schema.default === undefined && <option value="">Not set</option>}
              {choices.map((choice) => (
                <option key={choice} value={choice}>
                  {shape === 'flag' ? { false: 'no', true: 'yes' }[choice] : choice}
                </option>
              ))}
            </select>
          );
        }
        const typing = { ...control, ...bound, placeholder, spellCheck: false, autoCapitalize: 'none' };
        if (schema.multiline) return <textarea {...typing} rows={4} className="control font-mono text-[13px]" />;
        const listId = suggestions.length > 0 ? `${control.id}-list` : undefined;
        return (
          <>
            <input {...typing} autoComplete="off" list={listId} />
            <datalist id={listId}>
              {suggestions.map((suggestion) => (
                <option key={suggestion} value={suggestion} />
              ))}
            </datalist>
          </>
        );
      }}
    </Field>
  );
}
