/** A ship's load line, with the ballast below it. */
export function Logo() {
  return (
    <span className="flex items-center gap-2 text-lg font-semibold tracking-tight">
      <svg viewBox="0 0 28 24" className="h-6" fill="none" stroke="currentColor" strokeWidth="2" aria-hidden>
        <path d="M5 12a9 9 0 0 0 18 0z" stroke="none" className="fill-brass" />
        <circle cx="14" cy="12" r="9" />
        <path d="M0 12h28" />
      </svg>
      Ballast
    </span>
  );
}
