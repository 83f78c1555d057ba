/** What a colour means; see theme.css. */
export type Tone = 'good' | 'warn' | 'bad' | 'refused' | 'accent' | 'muted';

/** Spelled out, as Tailwind finds only whole class names. */
export const TONE_CLASS: Record<Tone, string> = {
  good: 'tone-good',
  warn: 'tone-warn',
  bad: 'tone-bad',
  refused: 'tone-refused',
  accent: 'tone-accent',
  muted: 'tone-muted',
};
