import { durationMs } from '@ballast/shared/time/duration';
import type { RetryRule } from '../../delivery/attempt.ts';
import type { NewQueued } from '../../delivery/queue.ts';
import { type Definition, type Progress, type StepDefinition, type Task, tasksOf } from './saga.ts';

export interface StoredSaga {
  id: string;
  name: string;
  caller: string;
  tenant: string | null;
  context: string[];
  definition: Definition;
  progress: Progress;
}

/** The `detail` of a queued task. */
export interface TaskDetail extends Task {
  saga: string;
  /** The key of the step itself, which its confirmation and compensation also carry. */
  stepKey: string;
  path: string;
  context: string[];
  rule: RetryRule;
  timeoutMs: number;
  maxReplyBytes: number;
}

/** Also the task's `Idempotency-Key`. */
export function taskId({ id, definition }: StoredSaga, { round, index, phase }: Task): string {
  return `${id}.${round}.${definition.steps[index]?.name}${phase === 'run' ? '' : `.${phase}`}`;
}

export function openTasks(saga: StoredSaga): Map<string, Task> {
  return new Map(tasksOf(saga.progress).map((task) => [taskId(saga, task), task]));
}

export function toQueued(saga: StoredSaga, task: Task, nowMs: number): NewQueued {
  const { id, caller, tenant, context, definition } = saga;
  const plan = definition.steps[task.index] as StepDefinition;
  const common = { id: taskId(saga, task), caller, tenant, orderingKey: null };
  if (task.phase === 'wait') {
    const notBeforeMs = nowMs + durationMs(plan.timeout ?? '24h');
    return {
      ...common,
      lane: 'timer/saga',
      detail: JSON.stringify({ ...task, saga: id }),
      body: new Uint8Array(),
      notBeforeMs,
    };
  }
  const isRun = task.phase === 'run';
  const attempts = isRun ? (plan.attempts ?? definition.attempts) : definition.settleAttempts;
  const detail: TaskDetail = {
    ...{ ...task, saga: id, context, stepKey: taskId(saga, { ...task, phase: 'run' }) },
    path: plan[task.phase === 'run' ? 'path' : task.phase] as string,
    rule: { attempts, backoff: definition.backoff, takesRefusal: isRun },
    timeoutMs: durationMs(plan.timeout ?? '30s'),
    maxReplyBytes: isRun ? definition.maxBodyBytes : 0,
  };
  return {
    ...common,
    lane: `step/${plan.service}`,
    detail: JSON.stringify(detail),
    body: bodyOf(saga),
    notBeforeMs: nowMs,
  };
}

/** It is stored with the task, so every attempt has the same bytes. */
function bodyOf({ id, definition, progress }: StoredSaga): Buffer {
  const results = progress.steps.flatMap(({ result }, i) =>
    result === undefined ? [] : `"${definition.steps[i]?.name}":${result}`,
  );
  return Buffer.from(`{"sagaId":"${id}","input":${progress.input},"results":{${results.join()}}}`);
}
