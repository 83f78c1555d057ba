import * as z from 'zod';
import { defineKind } from '../define-kind.ts';
import { attempts, attemptTimeout, backoff, maxBacklog, maxBodyBytes, topic } from '../durable-fields.ts';
import { field, name, rate, urlPath, wholeNumber } from '../fields.ts';

export const subscription = defineKind({
  label: 'Subscription',
  help: 'POSTs each message of a topic to a service, at least once, as a CloudEvent. A 2xx reply acknowledges it.',
  enforcedBy: 'server',
  canShadow: false,
  spec: z.strictObject({
    topic: field(topic, { title: 'Topic', description: 'The topic to follow.', examples: ['order-placed'] }),
    service: field(name, { title: 'Service', description: 'The service that gets the messages.' }),
    path: field(urlPath, { title: 'Path', description: 'Where they are POSTed.', examples: ['/events/order-placed'] }),
    attempts: attempts(10, 'Includes the first. After the last, the message is a dead letter.'),
    backoff,
    timeout: attemptTimeout('30s'),
    concurrency: field(wholeNumber(1, 1000).default(32), {
      title: 'Concurrency',
      description: 'The most messages under way at once, over all instances.',
    }),
    rate: field(rate.optional(), {
      title: 'Rate',
      description: 'The most attempts in a period, over all instances.',
      examples: ['100/s'],
    }),
    maxBacklog: maxBacklog(1_000_000, 'With this many pending and dead messages, publishing is refused with 429.'),
    maxBodyBytes,
  }),
  summary: (spec) => `${spec.topic} to ${spec.service} ${spec.path}${spec.rate ? `, at most ${spec.rate}` : ''}`,
});
