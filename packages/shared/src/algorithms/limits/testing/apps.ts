import type { Timeline } from './timeline.ts';

/** Neither app notices that a caller has left. */
export type App = (workMs: () => number, done: () => void) => void;

/** Workers behind a first-in, first-out queue. */
export function workerPool(time: Timeline, workers: (now: number) => number): App {
  const queue: [() => number, () => void][] = [];
  let busy = 0;
  const pump = () => {
    while (queue.length > 0 && busy < workers(time.now)) {
      const [workMs, done] = queue.shift()!;
      busy++;
      time.at(time.now + workMs(), () => {
        busy--;
        done();
        pump();
      });
    }
  };
  return (workMs, done) => {
    queue.push([workMs, done]);
    pump();
  };
}

/** Cores shared evenly by every call in flight. */
export function sharedProcessor(time: Timeline, cores: (now: number) => number): App {
  const jobs: { doneAt: number; done: () => void }[] = [];
  let progress = 0;
  let speed = 1;
  let updatedAt = 0;
  let turn = 0;
  const update = (change: () => void) => {
    progress += (time.now - updatedAt) * speed;
    updatedAt = time.now;
    change();
    speed = Math.min(1, cores(time.now) / jobs.length);
    const mine = ++turn;
    if (jobs.length === 0) return;
    time.at(time.now + (jobs[0].doneAt - progress) / speed, () => mine === turn && update(() => jobs.shift()!.done()));
  };
  return (workMs, done) =>
    update(() => {
      const doneAt = progress + workMs();
      jobs.splice(jobs.findLastIndex((job) => job.doneAt <= doneAt) + 1, 0, { doneAt, done });
    });
}
