import { clsx } from 'clsx';
import { CircleCheck, TriangleAlert, X } from 'lucide-react';
import { Toast as Radix } from 'radix-ui';
import { createContext, type ReactNode, use, useCallback, useRef, useState } from 'react';
import { Button } from './button.tsx';
import { TONE_CLASS } from './tone.ts';

const MAX_TOASTS = 3;
const GOOD_NEWS_MS = 12_000;

export interface Toast {
  /** Only good news leaves by itself. */
  tone: 'good' | 'warn' | 'bad';
  title: string;
  lines: string[];
  undo?: () => void;
}

const ShowToast = createContext<(toast: Toast) => void>(() => {});

export const useToast = () => use(ShowToast);

export function ToastProvider({ children }: { children: ReactNode }) {
  const [toasts, setToasts] = useState<(Toast & { id: number })[]>([]);
  const lastId = useRef(0);
  const show = useCallback((toast: Toast) => {
    const id = ++lastId.current;
    // A later change may have overtaken the one that an older Undo would reverse, so good news is replaced.
    setToasts((shown) => {
      const kept = shown.filter(({ tone }) => tone !== 'good').map((older) => ({ ...older, undo: undefined }));
      return [...kept, { ...toast, id }].slice(-MAX_TOASTS);
    });
  }, []);

  return (
    <Radix.Provider>
      <ShowToast value={show}>{children}</ShowToast>
      {toasts.map(({ id, tone, title, lines, undo }) => {
        const Icon = tone === 'good' ? CircleCheck : TriangleAlert;
        return (
          <Radix.Root
            key={id}
            duration={tone === 'good' ? GOOD_NEWS_MS : Infinity}
            onOpenChange={() => setToasts((shown) => shown.filter((toast) => toast.id !== id))}
            className={clsx('card flex items-start gap-2.5 p-3 shadow-xl', TONE_CLASS[tone])}
          >
            <Icon className="mt-0.5 size-4.5 shrink-0 text-(--tone)" />
            <div className="wrap-anywhere min-w-0 grow">
              <Radix.Title className="font-medium">{title}</Radix.Title>
              <Radix.Description className="max-h-40 overflow-y-auto text-[13px] text-muted">
                {lines.map((line) => (
                  <p key={line}>{line}</p>
                ))}
              </Radix.Description>
            </div>
            {undo && (
              <Radix.Action asChild altText="Clear the override in the banner">
                <Button onClick={undo}>Undo</Button>
              </Radix.Action>
            )}
            <Radix.Close asChild>
              <Button look="quiet" aria-label="Dismiss">
                <X />
              </Button>
            </Radix.Close>
          </Radix.Root>
        );
      })}
      <Radix.Viewport className="fixed bottom-3 left-1/2 z-30 flex w-[min(30rem,100%-1.5rem)] -translate-x-1/2 flex-col gap-2" />
    </Radix.Provider>
  );
}
