import type { Call } from './call.ts';
import type { Admission } from './stage.ts';

/**
 * Reads a request's body while the call waits in a stage. It stays in place for the app. Undefined if it is longer than
 * `limitBytes`; never settled if the caller leaves first.
 */
export async function wholeBody(call: Call, admission: Admission, limitBytes: number): Promise<Buffer | undefined> {
  const { request } = call;
  if ((request.length ?? 0) > limitBytes) return undefined;
  if (request.body !== 'streamed') return request.body ?? Buffer.alloc(0);
  // A body in memory can arrive at once, and the exchange has yet to hear that the call waits.
  await Promise.resolve();
  const isAwaitingLeave = call.holdsBody || request.expectsContinue;
  call.holdsBody = request.expectsContinue = false;
  return new Promise((resolve) => admission.body?.gather(limitBytes, isAwaitingLeave, resolve));
}
