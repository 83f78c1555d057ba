import { type ReactNode, useState } from 'react';
import { Button, type Look } from './button.tsx';
import { FormDialog, type FormDialogProps } from './form-dialog.tsx';

interface Props extends Omit<FormDialogProps, 'onClose'> {
  label: ReactNode;
  /** The button's name, where its label alone does not say what it acts on. */
  name?: string;
  look?: Look;
}

/** A button that asks before it acts. */
export function DialogButton({ label, name, look, ...dialog }: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button look={look} aria-label={name} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
