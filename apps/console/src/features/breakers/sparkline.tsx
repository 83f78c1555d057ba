import type { BreakerCard } from '../api/trpc.ts';

const HEIGHT = 100;
/** Keeps the bars narrow while there are only a few. */
const MIN_SLOTS = 30;

/** Calls over time, newest on the right: failures at the foot of each bar, refusals above them. */
export function Sparkline({ points }: { points: BreakerCard['sparkline'] }) {
  const slots = Math.max(points.length, MIN_SLOTS);
  const scale = HEIGHT / Math.max(1, ...points.map((point) => point.rate));
  const bars = (rateOf: (point: (typeof points)[number]) => number) =>
    points
      .map((point, index) => `M${slots - points.length + index + 0.5},${HEIGHT}v${-rateOf(point) * scale}`)
      .join('');
  return (
    <svg
      viewBox={`0 0 ${slots} ${HEIGHT}`}
      preserveAspectRatio="none"
      strokeWidth={0.7}
      aria-hidden
      className="h-9 w-full border-b"
    >
      <path d={bars((point) => point.rate)} className="stroke-rule/35" />
      <path d={bars((point) => point.failedRate + point.refusedRate)} className="stroke-refused" />
      <path d={bars((point) => point.failedRate)} className="stroke-bad" />
    </svg>
  );
}
