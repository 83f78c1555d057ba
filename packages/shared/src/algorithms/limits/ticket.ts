import type { Link } from './chain.ts';

/** Most urgent first. A priority's index here is its rank. */
export const PRIORITIES = ['critical', 'high', 'normal', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

export type GateRefusal = 'queue-full' | 'waited-too-long' | 'deadline';

/** What a gate needs to know of a call. Only a call that had to wait hears from it, once, and never inside its `enter`. */
export interface GateCall {
  /** The empty string for calls with no tenant, which share one turn. */
  readonly tenant: string;
  /** The tenant's weight, above zero. */
  readonly weight: number;
  readonly priority: Priority;
  /** On the same clock as `now`; Infinity for none. */
  readonly deadline: number;
  /** The route's shape, for the adaptive limit, which compares each call with others of its kind. */
  readonly route: string | number;
  admitted(): void;
  refused(why: GateRefusal): void;
}

/** One call's passage through a gate. `parked` is a call that runs on without a permit. */
export class Ticket implements Link<Ticket> {
  state: 'waiting' | 'running' | 'parked' | 'left' | GateRefusal = 'waiting';
  older: Ticket | undefined;
  newer: Ticket | undefined;
  expiresAt = Infinity;
  startedAt: number;
  /** The permits in use once this call had its own. */
  concurrency = 0;
  readonly call: GateCall;
  readonly rank: number;
  readonly enteredAt: number;

  constructor(call: GateCall, now: number) {
    this.call = call;
    this.rank = PRIORITIES.indexOf(call.priority);
    this.enteredAt = this.startedAt = now;
  }
}
