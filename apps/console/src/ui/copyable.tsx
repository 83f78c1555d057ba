import { Check, Copy } from 'lucide-react';
import { useState } from 'react';
import { Button } from './button.tsx';

/** A command or a secret. Browsers offer no clipboard on plain HTTP, so one click also selects it all. */
export function Copyable({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  return (
    <div className="flex max-w-full items-center gap-2 rounded-md bg-sunken py-1 pr-1 pl-3 text-left">
      <code className="wrap-anywhere grow select-all py-1.5 text-[13px]">{text}</code>
      {window.isSecureContext && (
        <Button
          look="quiet"
          aria-label={isCopied ? 'Copied' : 'Copy'}
          onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
        >
          {isCopied ? <Check /> : <Copy />}
        </Button>
      )}
    </div>
  );
}
