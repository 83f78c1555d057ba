/**
 * Each call earns a share of a retry, and each retry or hedge spends one. A floor of ten, which refills at one a
 * second, lets a quiet service retry at all. Savings are capped, so a long calm cannot pay for a storm.
 */
const FLOOR = 10;
const FLOOR_PER_MS = 1 / 1000;
const MOST_SAVED = 100;

export class RetryBudget {
  private balance = FLOOR;
  private refilledAt = 0;

  earn(share: number): void {
    this.balance = Math.min(MOST_SAVED, this.balance + share);
  }

  canSpend(cost: number, now: number): boolean {
    if (this.balance < FLOOR) this.balance = Math.min(FLOOR, this.balance + (now - this.refilledAt) * FLOOR_PER_MS);
    this.refilledAt = now;
    return this.balance >= cost;
  }

  spend(cost: number): void {
    this.balance -= cost;
  }
}
