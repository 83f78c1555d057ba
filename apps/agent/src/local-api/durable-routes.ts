import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import { IdSource } from '@ballast/shared/algorithms/id-source';
import {
  type Accepted,
  DURABLE_OPERATIONS,
  type OperationView,
  type SagaView,
} from '@ballast/shared/protocol/durable-operations';
import { KEY_OPERATIONS } from '@ballast/shared/protocol/idempotency';
import { KEY_ADVICE, readKey } from '@ballast/shared/protocol/idempotency-key';
import { LEASE_WORKER } from '@ballast/shared/protocol/ids';
import type { InputOf, Operation, OutputOf } from '@ballast/shared/protocol/work';
import { parseDuration } from '@ballast/shared/time/duration';
import type { Dispatcher } from '../doors/dispatcher.ts';
import { findHeader, headerObject } from '../message/headers.ts';
import { type ApiRequest, badRequest, Refused } from './api-request.ts';
import { type Answer, json, type Routes } from './local-api.ts';

const MAX_IDS = 10_000;

/** The part of the local API that needs the server. */
export function durableRoutes(dispatcher: Dispatcher): Routes {
  const { server, clock } = dispatcher.runtime;
  async function ask<Op extends Operation>(operation: Op, input: InputOf<Op>): Promise<OutputOf<Op>> {
    const asked = await server.ask(operation, input);
    if (asked.refusal) throw new Refused(asked.refusal);
    return asked.output;
  }
  const ids = new IdSource((lastMs) => ask(LEASE_WORKER, { lastMs }), clock);
  const { publish, startSaga, sagaState, signal, cancelSaga, amendSaga, operationState } = DURABLE_OPERATIONS;
  const tenantOf = (request: ApiRequest) => request.tenantIn(dispatcher.tenantHeader);
  const originOf = (request: ApiRequest) => ({
    tenant: tenantOf(request),
    idempotencyKey: request.idempotencyKey,
    context: traced(request.context),
  });
  const sagaOf = (request: ApiRequest) => ({
    saga: request.param('NAME'),
    id: request.param('ID'),
    tenant: tenantOf(request),
  });
  const operationOf = (request: ApiRequest) =>
    ask(operationState, { id: request.param('ID'), tenant: tenantOf(request) });

  return {
    'GET /v1/ids': async (request) => json(200, { ids: (await ids.take(countOf(request))).map(String) }),

    'POST /v1/topics/TOPIC': async (request) => {
      const message = {
        ...originOf(request),
        topic: request.param('TOPIC'),
        contentType: request.header('content-type'),
        orderingKey: request.header('ballast-ordering-key'),
        delayMs: delayOf(request),
      };
      const coding = request.header('content-encoding');
      if (coding !== undefined) message.context.push('content-encoding', coding);
      return accepted(await ask(publish, { ...message, body: await request.body() }));
    },

    'POST /v1/sagas/NAME': async (request) => {
      const saga = request.param('NAME');
      const started = await ask(startSaga, { ...originOf(request), saga, body: await request.body() });
      return accepted(started, ['location', `/v1/sagas/${saga}/${started.id}`]);
    },
    'GET /v1/sagas/NAME/ID': async (request) => describeSaga(200, await ask(sagaState, sagaOf(request))),
    'POST /v1/sagas/NAME/ID/signals/SIGNAL': async (request) =>
      describeSaga(
        202,
        await ask(signal, { ...sagaOf(request), signal: request.param('SIGNAL'), body: await request.body() }),
      ),
    'POST /v1/sagas/NAME/ID/cancel': async (request) => describeSaga(202, await ask(cancelSaga, sagaOf(request))),
    'POST /v1/sagas/NAME/ID/amend': async (request) =>
      describeSaga(202, await ask(amendSaga, { ...sagaOf(request), body: await request.body() })),

    'GET /v1/operations/ID': async (request) => describeOperation(await operationOf(request)),
    'GET /v1/operations/ID/body': async (request) => bodyOfOperation(await operationOf(request)),

    'GET /v1/idempotency/SERVICE/KEY*': async (request) => {
      const key = readKey([request.param('KEY')]);
      if (key === undefined) throw badRequest(KEY_ADVICE);
      return json(
        200,
        await ask(KEY_OPERATIONS.read, { service: request.param('SERVICE'), tenant: tenantOf(request), key }),
      );
    },
  };
}

function countOf(request: ApiRequest): number {
  const text = request.query('count') ?? '1';
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_IDS) return Number(text);
  throw badRequest(`count must be a whole number from 1 to ${MAX_IDS}.`);
}

function delayOf(request: ApiRequest): number | undefined {
  const text = request.header('ballast-delay');
  if (text === undefined) return undefined;
  const delayMs = text === '0' ? 0 : parseDuration(text);
  if (delayMs !== undefined) return delayMs;
  throw badRequest('ballast-delay must be a duration with a unit, up to 366d, such as 250ms, 2s or 15m.');
}

/** Work that comes with no trace starts one, as a call does. */
function traced(context: string[]): string[] {
  if (findHeader(context, 'traceparent') === undefined) {
    const hex = randomBytes(24).toString('hex');
    context.push('traceparent', `00-${hex.slice(16)}-${hex.slice(0, 16)}-01`);
  }
  return context;
}

function accepted({ id, isReplay }: Accepted, headers: string[] = []): Answer {
  return { ...json(202, { id }), headers: isReplay ? [...headers, 'Idempotent-Replayed', 'true'] : headers };
}

/** Each result goes in as the text that it is, so that large numbers stay exact. */
function describeSaga(status: number, { steps, ...saga }: SagaView): Answer {
  const withField = (object: object, name: string, text: string) =>
    `${JSON.stringify(object).slice(0, -1)},"${name}":${text}}`;
  const texts = steps.map(({ result, ...step }) =>
    result === undefined ? JSON.stringify(step) : withField(step, 'result', result),
  );
  return { status, type: 'application/json', body: `${withField(saga, 'steps', `[\n  ${texts.join(',\n  ')}\n]`)}\n` };
}

function describeOperation({ reply, ...operation }: OperationView): Answer {
  if (!reply) return { ...json(200, operation), headers: operation.state === 'pending' ? ['retry-after', '1'] : [] };
  const { status, headers, body, isTooLong } = reply;
  const encoding = isUtf8(body) ? 'utf8' : 'base64';
  const content = isTooLong ? { tooLong: true } : { encoding, body: Buffer.from(body).toString(encoding) };
  return json(200, { ...operation, result: { status, headers: headerObject(headers), ...content } });
}

function bodyOfOperation({ id, state, reply }: OperationView): Answer {
  if (!reply || reply.isTooLong) {
    const why = reply ? 'had a reply that was too long to store' : `is ${state}, and has no reply`;
    throw new Refused({ status: 409, reason: 'no-reply', detail: `Operation ${id} ${why}.` });
  }
  const coding = findHeader(reply.headers, 'content-encoding');
  return {
    status: 200,
    type: findHeader(reply.headers, 'content-type') ?? 'application/octet-stream',
    body: reply.body,
    headers: coding === undefined ? [] : ['content-encoding', coding],
  };
}
