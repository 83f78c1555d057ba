import type { DeliveryResult } from '@ballast/shared/protocol/work';
import type { Rate } from '@ballast/shared/time/rate';
import type { Attempt, RetryRule } from './attempt.ts';
import type { Queued } from './queue.ts';
import type { Tx } from './store.ts';

export interface Route {
  concurrency: number;
  rate?: Rate;
  /** Makes one attempt. */
  send(call: Queued): Promise<{ result: DeliveryResult; rule: RetryRule }>;
}

/** One use of the delivery mechanism. Its lanes are named `TYPE/NAME`, and these methods get the `NAME`. */
export interface WorkType {
  /** Undefined while this server cannot deliver the lane's calls, as when it has no agent of the service. */
  route(name: string): Route | undefined;
  /** Records a batch of attempts, and makes their changes to the queue. The same batch may come twice. */
  settle(tx: Tx, name: string, attempts: Attempt[]): Promise<void>;
}
