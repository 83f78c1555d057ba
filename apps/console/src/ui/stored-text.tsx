const MAX_SHOWN_CHARACTERS = 100_000;

/** A body that an app wrote. Whatever its content type, it is shown as text. */
export function StoredText({ label, text, encoding }: { label: string; text: string; encoding?: 'utf8' | 'base64' }) {
  const leftOut = text.length - MAX_SHOWN_CHARACTERS;
  return (
    <div className="flex min-w-0 flex-col gap-1 text-xs">
      {encoding === 'base64' && <p className="text-muted">It is not UTF-8, so this is Base64.</p>}
      <pre
        role="group"
        aria-label={label}
        tabIndex={0}
        className="wrap-anywhere max-h-80 overflow-y-auto whitespace-pre-wrap rounded-md bg-sunken px-3 py-2"
      >
        {text.slice(0, MAX_SHOWN_CHARACTERS) || <span className="text-muted">Empty</span>}
      </pre>
      {leftOut > 0 && <p className="text-muted">{leftOut.toLocaleString('en')} more characters are not shown.</p>}
    </div>
  );
}
