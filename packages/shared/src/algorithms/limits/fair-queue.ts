/**
 * Who goes next, in three steps:
 *
 * 1. Priorities take turns 64 : 16 : 4 : 1 (smooth weighted round robin), so low slows and never starves.
 * 2. Within a priority, tenants take turns by weight (deficit round robin).
 * 3. Within a tenant's line the oldest goes first. Once the line has stood for longer than a burst can, the newest
 *    does: its caller is the likeliest to be there still.
 */
import { Chain, type Link } from './chain.ts';
import type { Ticket } from './ticket.ts';

const TURNS_BY_RANK = [64, 16, 4, 1];

interface Tenant {
  waiting: number;
  weight: number;
  linesByRank: (Line | undefined)[];
}

/** One tenant's waiters at one priority. It exists only while it has any. */
interface Line extends Link<Line> {
  tenant: Tenant;
  tickets: Chain<Ticket>;
  since: number;
  credit: number;
}

export class FairQueue {
  size = 0;
  private readonly tenants = new Map<string, Tenant>();
  private readonly lanes = TURNS_BY_RANK.map((turns, rank) => ({ rank, turns, credit: 0, lines: new Chain<Line>() }));

  add(ticket: Ticket): void {
    const { call, rank } = ticket;
    let tenant = this.tenants.get(call.tenant);
    if (!tenant) {
      tenant = { waiting: 0, weight: call.weight, linesByRank: [] };
      this.tenants.set(call.tenant, tenant);
    }
    let line = tenant.linesByRank[rank];
    if (!line) {
      line = { tenant, tickets: new Chain(), since: ticket.enteredAt, credit: 0, older: undefined, newer: undefined };
      tenant.linesByRank[rank] = line;
      this.lanes[rank]?.lines.push(line);
    }
    line.tickets.push(ticket);
    tenant.weight = call.weight;
    tenant.waiting++;
    this.size++;
  }

  remove(ticket: Ticket): void {
    const line = this.tenants.get(ticket.call.tenant)?.linesByRank[ticket.rank];
    if (!line) return;
    line.tickets.remove(ticket);
    this.size--;
    if (--line.tenant.waiting === 0) this.tenants.delete(ticket.call.tenant);
    if (line.tickets.oldest) return;
    line.tenant.linesByRank[ticket.rank] = undefined;
    this.lanes[ticket.rank]?.lines.remove(line);
  }

  /** Spends a turn on a waiter of `lastRank` or better. A line that began before `standingBefore` is standing. */
  next(lastRank: number, standingBefore: number): Ticket | undefined {
    const lines = this.nextLane(lastRank);
    for (let line = lines?.oldest; lines && line; line = lines.oldest) {
      if (line.credit < 1) line.credit += line.tenant.weight;
      const hasTurn = line.credit >= 1;
      if (hasTurn) line.credit--;
      if (line.credit < 1) {
        lines.remove(line);
        lines.push(line);
      }
      if (hasTurn) return line.since < standingBefore ? line.tickets.newest : line.tickets.oldest;
    }
    return undefined;
  }

  /**
   * Who gives way in a full queue: the least urgent waiter of the tenant with the most waiters for its weight. A
   * tenant's first waiter is not counted, so no weight is great enough to push out another tenant's only call.
   */
  victim(standingBefore: number): Ticket | undefined {
    let heaviest: Line | undefined;
    let heaviestLoad = -1;
    for (let rank = this.lanes.length - 1; rank >= 0; rank--) {
      for (let line = this.lanes[rank]?.lines.newest; line; line = line.older) {
        const load = (line.tenant.waiting - 1) / line.tenant.weight;
        if (load <= heaviestLoad) continue;
        heaviest = line;
        heaviestLoad = load;
      }
    }
    return heaviest && (heaviest.since < standingBefore ? heaviest.tickets.oldest : heaviest.tickets.newest);
  }

  forEach(visit: (ticket: Ticket) => void): void {
    for (const { lines } of this.lanes) {
      for (let line = lines.oldest; line; line = line.newer) {
        for (let ticket = line.tickets.oldest; ticket; ticket = ticket.newer) visit(ticket);
      }
    }
  }

  private nextLane(lastRank: number): Chain<Line> | undefined {
    let best: (typeof this.lanes)[number] | undefined;
    let turns = 0;
    for (const lane of this.lanes) {
      if (lane.rank > lastRank || !lane.lines.oldest) continue;
      lane.credit += lane.turns;
      turns += lane.turns;
      if (!best || lane.credit > best.credit) best = lane;
    }
    if (best) best.credit -= turns;
    return best?.lines;
  }
}
