import {
  Check,
  CircleDashed,
  CircleHelp,
  Hourglass,
  type LucideIcon,
  Play,
  TriangleAlert,
  Undo2,
  X,
} from 'lucide-react';
import { Badge } from '../../ui/badge.tsx';
import type { Tone } from '../../ui/tone.ts';
import type { Outputs } from '../api/trpc.ts';

export type Saga = Outputs['sagas']['list']['items'][number];
export type SagaDetail = Outputs['sagas']['get'];

export const SAGA_STATES: Saga['state'][] = ['running', 'waiting', 'compensating', 'stuck', 'completed', 'compensated'];

export const sagaHref = (id: string): string => `/sagas/${id}`;

/** The states of sagas and of their steps. */
const LOOKS: Record<string, [Tone, LucideIcon]> = {
  running: ['accent', Play],
  confirming: ['accent', Play],
  waiting: ['accent', Hourglass],
  done: ['good', Check],
  confirmed: ['good', Check],
  completed: ['good', Check],
  compensating: ['warn', Undo2],
  compensated: ['muted', Undo2],
  unknown: ['warn', CircleHelp],
  failed: ['bad', X],
  stuck: ['bad', TriangleAlert],
};

export function StateBadge({ state, step }: { state: string; step?: string }) {
  const [tone, icon] = LOOKS[state] ?? ['muted', CircleDashed];
  return (
    <Badge tone={tone} icon={icon}>
      {step ? (
        <span title={state}>
          {step}
          <span className="sr-only">: {state}</span>
        </span>
      ) : (
        state
      )}
    </Badge>
  );
}
