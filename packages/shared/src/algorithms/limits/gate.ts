/**
 * A count of permits with a bounded queue: a bulkhead as it stands, and the body of the adaptive limit.
 *
 *   a privileged call runs while  in flight < limit
 *   any other call runs while     in flight < limit, and others in flight < limit − ⌈limit × reserved⌉ (at least 1)
 *
 * `enter` gives a ticket whose state says whether the call runs, waits or is refused. Hand every ticket back to
 * `leave`, whatever became of it, and call `expire` at `nextExpiry`.
 */
import { FairQueue } from './fair-queue.ts';
import { type GateCall, type GateRefusal, PRIORITIES, type Priority, Ticket } from './ticket.ts';

export interface GateSettings {
  limit: number;
  /** The most calls that may wait. */
  queue: number;
  maxWaitMs: number;
  /** The share of permits, 0 to 1, kept for calls of the priority `from` and above. */
  reserved?: { share: number; from: Priority } | undefined;
}

/** Expiry walks the whole queue, so it is due no more often than this. */
const SWEEP_EVERY_MS = 5;

export class Gate {
  inFlight = 0;
  protected settings: GateSettings;
  private readonly queue = new FairQueue();
  private readonly ordinary = new Set<Ticket>();
  private sweepAt = Infinity;
  private draining = false;

  constructor(settings: GateSettings) {
    this.settings = settings;
  }

  get limit(): number {
    return this.settings.limit;
  }

  get waiting(): number {
    return this.queue.size;
  }

  /** The share of permits in use, 0 to 1. */
  get pressure(): number {
    return Math.min(1, this.inFlight / this.limit);
  }

  /** When to call `expire`; Infinity with nobody waiting. Only `enter` and `expire` can bring it forward. */
  get nextExpiry(): number {
    return this.queue.size > 0 ? this.sweepAt : Infinity;
  }

  /** Calls that run or wait keep their places. */
  configure(settings: GateSettings, now: number): void {
    this.settings = settings;
    this.drain(now);
  }

  enter(call: GateCall, now: number): Ticket {
    const ticket = new Ticket(call, now);
    if (call.deadline <= now) ticket.state = 'deadline';
    else if (ticket.rank <= this.lastRankWithRoom()) this.start(ticket, now);
    else this.enqueue(ticket, now);
    return ticket;
  }

  /** Frees a running call's permit, or a waiter's place in O(1). A second time does nothing. */
  leave(ticket: Ticket, now: number): void {
    if (ticket.state === 'waiting') this.queue.remove(ticket);
    else if (ticket.state === 'running') this.release(ticket);
    else if (ticket.state !== 'parked') return;
    ticket.state = 'left';
    this.drain(now);
  }

  /** Refuses the waiters whose deadline or longest wait has passed. */
  expire(now: number): void {
    if (now < this.nextExpiry) return;
    const due: Ticket[] = [];
    let earliest = Infinity;
    this.queue.forEach((ticket) => {
      if (ticket.expiresAt <= now) due.push(ticket);
      else earliest = Math.min(earliest, ticket.expiresAt);
    });
    this.sweepAt = Math.max(earliest, now + SWEEP_EVERY_MS);
    // One call's callback may make another leave.
    for (const ticket of due) if (ticket.state === 'waiting') this.refuseLate(ticket, now);
  }

  protected start(ticket: Ticket, now: number): void {
    ticket.state = 'running';
    ticket.startedAt = now;
    ticket.concurrency = ++this.inFlight;
    if (ticket.rank > this.lastPrivilegedRank()) this.ordinary.add(ticket);
  }

  protected release(ticket: Ticket): void {
    this.inFlight--;
    if (this.ordinary.size > 0) this.ordinary.delete(ticket);
  }

  protected drain(now: number): void {
    // A callback that leaves at once would otherwise recurse as deep as the queue is long.
    if (this.draining) return;
    this.draining = true;
    try {
      while (this.queue.size > 0) {
        const ticket = this.queue.next(this.lastRankWithRoom(), now - this.settings.maxWaitMs);
        if (!ticket) return;
        if (ticket.expiresAt <= now) {
          this.refuseLate(ticket, now);
          continue;
        }
        this.queue.remove(ticket);
        this.start(ticket, now);
        ticket.call.admitted();
      }
    } finally {
      this.draining = false;
    }
  }

  private enqueue(ticket: Ticket, now: number): void {
    const { queue, maxWaitMs } = this.settings;
    ticket.expiresAt = Math.min(ticket.call.deadline, now + maxWaitMs);
    this.sweepAt = Math.min(this.nextExpiry, ticket.expiresAt);
    this.queue.add(ticket);
    const victim = this.queue.size > queue ? this.queue.victim(now - maxWaitMs) : undefined;
    if (victim === ticket) {
      this.queue.remove(ticket);
      ticket.state = 'queue-full';
    } else if (victim) this.refuse(victim, 'queue-full');
  }

  private refuseLate(ticket: Ticket, now: number): void {
    this.refuse(ticket, ticket.call.deadline <= now ? 'deadline' : 'waited-too-long');
  }

  private refuse(ticket: Ticket, why: GateRefusal): void {
    this.queue.remove(ticket);
    ticket.state = why;
    ticket.call.refused(why);
  }

  /** With nothing reserved, every priority counts as privileged. */
  private lastPrivilegedRank(): number {
    const { reserved } = this.settings;
    return reserved ? PRIORITIES.indexOf(reserved.from) : PRIORITIES.length;
  }

  private lastRankWithRoom(): number {
    const { limit, reserved } = this.settings;
    if (this.inFlight >= limit) return -1;
    const forOrdinary = reserved ? Math.max(1, Math.floor(limit * (1 - reserved.share) + 1e-9)) : limit;
    return this.ordinary.size < forOrdinary ? PRIORITIES.length : this.lastPrivilegedRank();
  }
}
