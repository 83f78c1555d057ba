import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';

export interface Pages {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  close(): Promise<void>;
}

export async function loadPages(dir: string): Promise<Pages> {
  process.env.NEXT_TELEMETRY_DISABLED = '1';
  const { default: next } = await import('next');
  // Next closes any upgrade on the server that it is given, so it gets one that never listens.
  const app = next({ dir, dev: false, quiet: true, httpServer: createServer() });
  // Next announces its configuration on standard output, where `--json` goes, and has no setting to stop that.
  const { log } = console;
  console.log = () => {};
  try {
    await app.prepare();
  } catch (cause) {
    const [line] = (cause as Error).message.split('\n');
    throw new Error(`Cannot load the console from ${dir}; run \`npm run build\`. ${line}`);
  } finally {
    console.log = log;
  }
  return { handle: app.getRequestHandler(), close: () => app.close() };
}
