import { EdgeLabelRenderer, type EdgeProps, type Edge as FlowEdge } from '@xyflow/react';
import { clsx } from 'clsx';
import { formatLatency, formatRate } from '../../ui/format.ts';
import { TONE_CLASS } from '../../ui/tone.ts';
import type { Edge } from '../api/trpc.ts';
import { BREAKER_LOOKS } from '../breakers/breaker-badge.tsx';
import { CONDITION_TONE, type Condition, conditionOf } from '../traffic/condition.ts';
import { Success } from '../traffic/figures.tsx';
import { LABEL_SIZE, type Route } from './layout.ts';

export type CallEdgeType = FlowEdge<
  /** `calls` is absent for an edge that is known from earlier and carries nothing now. */
  { route: Route; calls: Edge | undefined; isAnimated: boolean; onSelect: () => void },
  'calls'
>;

/** The pattern says the same as the colour, for those who cannot tell the colours apart. */
const DASHES: Record<Condition, string | undefined> = {
  idle: '2 4',
  well: undefined,
  failing: '8 4',
  refused: '8 3 2 3',
  answered: '3 3',
};

export function Stroke({ path, condition }: { path: string; condition: Condition }) {
  const isCalm = condition === 'well' || condition === 'idle';
  return (
    <path
      d={path}
      fill="none"
      strokeWidth={isCalm ? 1.5 : 2.25}
      strokeDasharray={DASHES[condition]}
      className={clsx(TONE_CLASS[CONDITION_TONE[condition]], 'stroke-(--tone)', isCalm && 'opacity-50')}
    />
  );
}

/** Dots move faster with each tenfold rate. Whole steps, as a change of speed makes them jump. */
const secondsPerDot = (rate: number) => 2.4 / Math.max(1, Math.round(Math.log10(rate) + 1));

export function CallEdge({ data, source, target }: EdgeProps<CallEdgeType>) {
  if (!data) return null;
  const { route, calls, isAnimated, onSelect } = data;
  const condition = conditionOf(calls);
  const tone = TONE_CLASS[CONDITION_TONE[condition]];
  const breaker = calls && calls.breaker !== 'closed' ? BREAKER_LOOKS[calls.breaker] : undefined;
  return (
    <>
      <Stroke path={route.path} condition={condition} />
      <path d="M-4,-7L0,0L4,-7z" transform={route.arrow} className={clsx(tone, 'fill-(--tone)')} />
      {isAnimated && calls && condition === 'well' && (
        <path
          d={route.path}
          className="fill-none stroke-good motion-reduce:hidden"
          strokeWidth={4}
          strokeLinecap="round"
          strokeDasharray="0 36"
          style={{ animation: `flow ${secondsPerDot(calls.rate)}s linear infinite` }}
        />
      )}
      <EdgeLabelRenderer>
        <button
          type="button"
          onClick={onSelect}
          title={`${source} → ${target}: success, rate and p99`}
          style={{ ...LABEL_SIZE, left: route.labelCentre.x, top: route.labelCentre.y }}
          className={clsx(
            'nopan pointer-events-auto absolute flex -translate-1/2 flex-col items-center justify-center rounded-md border text-xs leading-4',
            tone,
            condition === 'well' || condition === 'idle'
              ? 'border-transparent bg-page hover:border-line'
              : 'tinted border-current/40',
          )}
        >
          <span className="sr-only">{`${source} to ${target}: `}</span>
          <span className="flex items-center gap-1 text-[13px]">
            <Success stats={calls} />
            {breaker && <breaker.icon role="img" aria-label={`Breaker ${breaker.label}`} className="size-3.5" />}
          </span>{' '}
          {calls && (
            <span className="whitespace-nowrap text-muted">
              {formatRate(calls.rate)} · {formatLatency(calls.p99Ms)}
            </span>
          )}
        </button>
      </EdgeLabelRenderer>
    </>
  );
}
