import { AckPolicy, connect, RetentionPolicy, StorageType } from 'nats';
import { type Lab, listens, START_LIMIT_MS } from '../lab/lab.ts';

export interface Broker {
  /** Resolves once the broker has acknowledged the message. */
  publish(body: string): Promise<unknown>;
  setPaused(isPaused: boolean): Promise<unknown>;
  purge(): Promise<unknown>;
}

/** JetStream with file storage and a durable consumer that acknowledges each message, through its own client. */
export async function startNats(lab: Lab, onMessage: (body: string) => void): Promise<Broker> {
  const port = await lab.port();
  const args = ['--jetstream', '--store_dir', lab.path('jetstream'), '--addr', '127.0.0.1', '--port', `${port}`];
  await lab.start('nats', 'proxy', [lab.tools.nats, ...args]).waitUntil(() => listens(port), START_LIMIT_MS);
  const connection = await connect({ servers: `127.0.0.1:${port}` });
  lab.onEnd(() => connection.close());

  const { streams, consumers } = await connection.jetstreamManager();
  await streams.add({
    name: 'bench',
    subjects: ['bench'],
    storage: StorageType.File,
    retention: RetentionPolicy.Workqueue,
  });
  await consumers.add('bench', { durable_name: 'app', ack_policy: AckPolicy.Explicit });
  const stream = connection.jetstream();
  const consumer = await stream.consumers.get('bench', 'app');
  const consume = () =>
    consumer.consume({
      callback(message) {
        onMessage(message.string());
        message.ack();
      },
    });
  let consuming = await consume();
  // Its heartbeat timer would outlive the connection, and keep the process from ending.
  lab.onEnd(() => consuming.stop());
  return {
    publish: (body) => stream.publish('bench', Buffer.from(body)),
    setPaused: async (isPaused) => (isPaused ? consuming.stop() : (consuming = await consume())),
    purge: () => streams.purge('bench'),
  };
}
