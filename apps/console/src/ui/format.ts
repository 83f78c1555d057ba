/** Stands for a figure that is missing, which is not the same as zero. */
export const NO_DATA = '–';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const formatCount = (count: number): string => compact.format(count);

export function formatRate(perSecond: number | undefined): string {
  if (perSecond === undefined) return NO_DATA;
  if (perSecond > 0 && perSecond < 0.1) return '<0.1/s';
  return `${compact.format(Number(perSecond.toFixed(1)))}/s`;
}

/** Rounds down, so that only a flawless record reads 100%. */
export function formatShare(share: number | undefined): string {
  return share === undefined ? NO_DATA : `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

export function formatLatency(ms: number | undefined): string {
  if (ms === undefined) return NO_DATA;
  if (ms < 0.1) return ms === 0 ? '0 ms' : '<0.1 ms';
  if (ms >= 999.5) return `${(ms / 1000).toFixed(1)} s`;
  return `${ms.toFixed(ms < 9.95 ? 1 : 0)} ms`;
}

/** A span to the second, in at most two units: "4m 05s". */
export function formatSpan(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const part = (unitSeconds: number, wrap: number) => String(Math.floor(seconds / unitSeconds) % wrap).padStart(2, '0');
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${part(1, 60)}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${part(60, 60)}m`;
  return `${Math.floor(seconds / 86_400)}d ${part(3600, 24)}h`;
}
