/** The command line itself is wrong, which exits with 2 where a failure exits with 1. */
export class UsageError extends Error {}

/** The innermost system code, such as ECONNREFUSED, however deeply libraries have wrapped it. */
export function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  return codeOf(error.cause) ?? ('code' in error && typeof error.code === 'string' ? error.code : undefined);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || (codeOf(error) ?? error.name) : String(error);
}
