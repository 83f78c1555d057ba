import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import { type ReactNode, useState } from 'react';
import { Button } from './button.tsx';

interface Props {
  title: string;
  description: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** Open while it is mounted. Focus returns to whatever opened it. */
export function Dialog({ title, description, onClose, children }: Props) {
  const [opener] = useState(() => document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 grid place-items-center overflow-y-auto bg-hull/60 p-3">
          <Radix.Content
            className="card relative w-full max-w-md p-5 shadow-2xl"
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <Radix.Title className="wrap-anywhere pr-8 text-lg font-semibold">{title}</Radix.Title>
            <Radix.Description className="mt-1 mb-4 text-muted">{description}</Radix.Description>
            {children}
            <Radix.Close asChild>
              <Button look="quiet" aria-label="Close" className="absolute top-3 right-3">
                <X />
              </Button>
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}
