/** A hull, and the weight under it that keeps it upright. */
export function Logo() {
  return (
    <span className="flex items-center gap-2 text-lg font-semibold tracking-tight">
      <svg viewBox="4 8 24 21" className="size-6" aria-hidden>
        <path d="M6 11h20a10 8 0 0 1-20 0z" fill="currentColor" />
        <path d="M16 18v6" stroke="currentColor" strokeWidth="2" />
        <ellipse cx="16" cy="25" rx="5" ry="2.2" className="fill-brass" />
      </svg>
      Ballast
    </span>
  );
}
