/** The `detail` of a queued message. */
export interface MessageDetail {
  id: string;
  topic: string;
  atMs: number;
  contentType?: string;
  context?: string[];
}

export const LANE_PREFIX = 'subscription/';

export function laneOf(subscription: string): string {
  return LANE_PREFIX + subscription;
}

/** Also the `Idempotency-Key` of its deliveries. */
export function deliveryId(messageId: string, subscription: string): string {
  return `${messageId}.${subscription}`;
}
