import { type ComponentProps, type ReactNode, useId } from 'react';

export interface ControlProps {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
  className: string;
}

interface Props {
  label: string;
  help?: ReactNode;
  errors?: string[];
  required?: boolean;
}

/** A label, a control, and below it the help and any errors, tied together for screen readers. */
export function Field(props: Props & { children: (control: ControlProps) => ReactNode }) {
  const { label, help, errors = [], required, children } = props;
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <div className="flex justify-between text-[13px]">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        {required && <span className="text-xs text-muted">required</span>}
      </div>
      {children({ id, 'aria-describedby': `${id}-help`, 'aria-invalid': errors.length > 0, className: 'control' })}
      <div id={`${id}-help`} className="text-xs text-muted empty:hidden">
        <FieldErrors errors={errors} />
        {help}
      </div>
    </div>
  );
}

export function FieldErrors({ errors }: { errors: string[] }) {
  return errors.map((error) => (
    <p key={error} className="wrap-anywhere text-xs font-medium text-bad">
      {error}
    </p>
  ));
}

export function TextField({ label, help, errors, ...input }: Props & ComponentProps<'input'>) {
  return (
    <Field label={label} help={help} errors={errors}>
      {(control) => <input autoComplete="off" {...input} {...control} />}
    </Field>
  );
}

type SelectProps = Props & ComponentProps<'select'> & { options: (readonly [value: string, label: string])[] };

export function SelectField({ label, help, errors, options, ...select }: SelectProps) {
  return (
    <Field label={label} help={help} errors={errors}>
      {(control) => (
        <select {...select} {...control}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
