import type { Outcome } from '@ballast/shared/protocol/outcome';
import type { Call } from './call.ts';
import type { LocalReply } from './local-reply.ts';
import type { RequestBody } from './request-body.ts';

/** One policy's part in one route. It is built when the route is, never for a request. */
export interface Stage {
  /** Undefined passes the call; a `Hold` passes it or makes it wait, and follows it to its end; a reply ends it. */
  admit(call: Call, now: number, admission: Admission): Hold | LocalReply | undefined;
}

/** How a stage lets a waiting call go on, or refuses it after all. Never called from within that call's `admit`. */
export interface Admission {
  /** Set if the request's body is streamed. See `wholeBody`. */
  readonly body?: RequestBody;
  proceed(refusal?: LocalReply): void;
}

export interface Result {
  outcome: Outcome;
  /** The reply's status, or the nearest to a gRPC status; 0 if there was no reply. */
  status: number;
  /** From sending the request until the reply began or the attempt failed. */
  latencyMs: number;
  /** Only one instance is at fault, and another can take the call. */
  hasAlternative: boolean;
}

/** What a stage keeps for a call that it has let in. */
export interface Hold {
  /** The call waits for `Admission.proceed`. */
  readonly isWaiting?: boolean;
  /** An app works on after its caller has left, so the call and this hold are kept until the app answers. */
  readonly outlivesCaller?: boolean;
  /** Read after `observe`: another attempt would be refused, so the caller gets this failure instead. */
  readonly forbidsRetry?: boolean;
  /** Once, when the service's reply begins, even if the caller has left. */
  answered?(result: Result, now: number): void;
  /** Once, as soon as the result is known, which for a long stream is well before its end. */
  observe?(result: Result, now: number): void;
  /** Once, when the call is over. A call that leaves while it waits is released too. */
  release?(now: number): void;
}
