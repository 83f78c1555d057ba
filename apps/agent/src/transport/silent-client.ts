import type { Socket } from 'node:net';
import { type Spoken, sniff } from './sniff.ts';
import {
  type CallerListener,
  type Downstream,
  opensTunnel,
  type ReplyHead,
  type RequestHead,
} from '../message/message.ts';
import { TunnelDownstream } from './tunnel-downstream.ts';

/**
 * The caller's side of a connection that has said nothing yet. It may be waiting for the server's greeting, as in MySQL
 * or SMTP, or be an HTTP client that connected early. So a TCP connection is opened for it, and whoever speaks first
 * decides: if the client speaks HTTP, that connection is given up and every HTTP policy applies.
 */
export class SilentClient implements Downstream {
  private listener: CallerListener | undefined;
  private tunnel: TunnelDownstream | undefined;
  private isAccepted = false;
  private readonly stopSniffing: () => void;

  constructor(
    private readonly socket: Socket,
    private readonly request: RequestHead,
    private readonly onDecided: (spoken: Spoken | 'greeting') => void,
  ) {
    socket.once('close', () => this.listener?.onCallerLeft());
    this.stopSniffing = sniff(socket, (spoken) => {
      if (spoken === 'other' && this.listener) return void this.becomeTunnel();
      const { listener } = this;
      this.listener = undefined;
      listener?.onCallerLeft();
      onDecided(spoken);
    });
  }

  listen(listener: CallerListener): void {
    this.listener = listener;
  }

  inform(): void {}

  writeHead(head: ReplyHead): void {
    this.isAccepted = opensTunnel(this.request, head.status);
    if (this.tunnel) this.tunnel.writeHead(head);
    // The service speaks HTTP, so the client will too.
    else if (head.status === 400) this.listener = undefined;
    else if (!this.isAccepted) this.reset();
  }

  write(chunk: Buffer): boolean {
    if (!this.isAccepted || !this.listener) return true;
    if (this.tunnel) return this.tunnel.write(chunk);
    this.stopSniffing();
    this.onDecided('greeting');
    return this.becomeTunnel().write(chunk);
  }

  end(): void {
    if (this.tunnel) this.tunnel.end();
    else if (this.listener) this.socket.destroy();
  }

  reset(): void {
    if (this.tunnel) this.tunnel.reset();
    else if (this.listener) this.socket.destroy();
  }

  pause(): void {
    this.tunnel?.pause();
  }

  resume(): void {
    this.tunnel?.resume();
  }

  private becomeTunnel(): TunnelDownstream {
    const tunnel = new TunnelDownstream(this.socket, this.request, 'raw');
    this.tunnel = tunnel;
    if (this.listener) tunnel.listen(this.listener);
    if (this.isAccepted) {
      tunnel.writeHead({
        status: 200,
        statusText: undefined,
        headers: [],
        length: undefined,
        verdict: undefined,
        isLast: false,
      });
      tunnel.resume();
    }
    return tunnel;
  }
}
