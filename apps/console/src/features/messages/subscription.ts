import type { Outputs } from '../api/trpc.ts';

export type Topics = Outputs['messages']['topics'];
export type Subscription = Topics['removed'][number];

export const subscriptionHref = (name: string, cause?: string): string =>
  `/messages/${encodeURIComponent(name)}${cause ? `?cause=${encodeURIComponent(cause)}` : ''}`;

export const subscriptionsOf = ({ topics, removed }: Topics): Subscription[] => [
  ...topics.flatMap(({ subscriptions }) => subscriptions),
  ...removed,
];
