import { Call } from '../pipeline/call.ts';
import { Exchange } from '../pipeline/exchange.ts';
import type { Runtime } from '../pipeline/route.ts';
import { NO_TIMEOUTS } from '../stages/timeout.ts';
import { findHeader } from '../message/headers.ts';
import type { CallerListener, Downstream, RequestHead } from '../message/message.ts';
import type { Balancer } from './balancer.ts';
import type { Upstream } from './upstream.ts';

export interface ProbeTarget {
  runtime: Pick<Runtime, 'clock'>;
  upstream: Upstream;
  caller: string;
  settings: { balancer: Balancer };
}

/** Sends one request of the agent's own, past all of the caller's policies and uncounted, and reports its status. */
export function sendProbe(
  { runtime: { clock }, upstream, caller, settings }: ProbeTarget,
  request: RequestHead,
  tenant: string | undefined,
  timeoutMs: number,
  onStatus: (status: number, detail: string) => void,
): void {
  const call = new Call('calling', request, caller, upstream.service, '', clock.now());
  call.tenant = tenant;
  let exchange: CallerListener | undefined;
  const ignore = () => {};
  const downstream: Downstream = {
    listen: (listener) => (exchange = listener),
    writeHead({ status, headers }) {
      // Only the status is wanted. A short body ends in this tick; a long one is cut off.
      queueMicrotask(() => exchange?.onCallerLeft());
      onStatus(status, findHeader(headers, 'ballast-reason') ?? String(status));
    },
    write: () => true,
    inform: ignore,
    end: ignore,
    reset: ignore,
    pause: ignore,
    resume: ignore,
  };
  const balancer: Balancer = {
    choose: (...choice) => settings.balancer.choose(...choice),
    hasUntried: () => false,
    observe: ignore,
  };
  const timeouts = { ...NO_TIMEOUTS, totalMs: timeoutMs };
  const route = {
    clock,
    telemetry: undefined,
    upstream,
    stages: [],
    attemptStages: [],
    balancer,
    timeouts,
    retry: undefined,
  };
  new Exchange(call, route, downstream).start();
}
