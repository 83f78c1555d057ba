import type { CallerListener, Downstream, Headers, ReplyHead } from './message.ts';

/** Stands between an exchange and its caller, and passes everything on. Subclasses change what they must. */
export class Relay implements Downstream {
  constructor(protected readonly caller: Downstream) {}

  listen(listener: CallerListener): void {
    this.caller.listen(listener);
  }

  inform(status: number, headers: Headers): void {
    this.caller.inform(status, headers);
  }

  writeHead(head: ReplyHead): void {
    this.caller.writeHead(head);
  }

  write(chunk: Buffer): boolean {
    return this.caller.write(chunk);
  }

  end(trailers: Headers | undefined): void {
    this.caller.end(trailers);
  }

  reset(): void {
    this.caller.reset();
  }

  pause(): void {
    this.caller.pause();
  }

  resume(): void {
    this.caller.resume();
  }
}
