import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button, type Look } from './button.tsx';
import { Dialog } from './dialog.tsx';
import { Notice } from './notice.tsx';

/** The text of a form's control by its name; undefined when it is empty. */
export type FormValues = Partial<Record<string, string>>;

export function readForm(form: HTMLFormElement): FormValues {
  const filled = [...new FormData(form)].filter((entry): entry is [string, string] => entry[1] !== '');
  return Object.fromEntries(filled);
}

export interface FormDialogProps {
  title: string;
  description: ReactNode;
  submitLabel: string;
  submitLook?: Look;
  onSubmit: (values: FormValues) => Promise<unknown>;
  onClose: () => void;
  children?: ReactNode;
}

/** Closes on success. On failure it stays open, with the cause and all that was typed. */
export function FormDialog({ submitLabel, submitLook = 'primary', onSubmit, children, ...dialog }: FormDialogProps) {
  const submission = useMutation({ mutationFn: onSubmit, onSuccess: dialog.onClose });
  return (
    <Dialog {...dialog}>
      <form
        className="flex flex-col gap-3"
        onSubmit={(event) => {
          event.preventDefault();
          if (!submission.isPending) submission.mutate(readForm(event.currentTarget));
        }}
      >
        {children}
        {submission.error && <Notice tone="bad">{submission.error.message}</Notice>}
        <div className="mt-1 flex justify-end gap-2">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" look={submitLook} disabled={submission.isPending}>
            {submission.isPending ? 'Applying…' : submitLabel}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
