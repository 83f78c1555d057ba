import { Lock, ShieldOff, Zap, ZapOff } from 'lucide-react';
import { Badge } from '../../ui/badge.tsx';
import type { BreakerCard } from '../api/trpc.ts';

export const BREAKER_LOOKS = {
  closed: { label: 'Closed', tone: 'muted', icon: Zap },
  open: { label: 'Open', tone: 'refused', icon: ZapOff },
  'half-open': { label: 'Half-open', tone: 'warn', icon: ZapOff },
  'forced-open': { label: 'Forced open', tone: 'refused', icon: Lock },
  'forced-closed': { label: 'Forced closed', tone: 'accent', icon: ShieldOff },
} as const;

/** `spelledOut` is for places where nothing else says that this is a breaker. */
export function BreakerBadge({ state, spelledOut }: { state: BreakerCard['state']; spelledOut?: boolean }) {
  const { label, tone, icon } = BREAKER_LOOKS[state];
  return (
    <Badge tone={tone} icon={icon}>
      {spelledOut ? `Breaker ${label.toLowerCase()}` : label}
    </Badge>
  );
}
