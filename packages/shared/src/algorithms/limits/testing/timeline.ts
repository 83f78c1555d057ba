interface Event {
  at: number;
  run: () => void;
}

/** Simulated time: a binary heap of things to do. */
export class Timeline {
  now = 0;
  private readonly heap: Event[] = [];

  at(at: number, run: () => void): void {
    const { heap } = this;
    let index = heap.length;
    for (; index > 0 && heap[(index - 1) >> 1].at > at; index = (index - 1) >> 1) heap[index] = heap[(index - 1) >> 1];
    heap[index] = { at, run };
  }

  runUntil(end: number): void {
    const { heap } = this;
    while (heap.length > 0 && heap[0].at <= end) {
      const first = heap[0];
      const last = heap.pop()!;
      let index = 0;
      for (let child = 1; child < heap.length; child = 2 * index + 1) {
        if (child + 1 < heap.length && heap[child + 1].at < heap[child].at) child++;
        if (heap[child].at >= last.at) break;
        heap[index] = heap[child];
        index = child;
      }
      if (heap.length > 0) heap[index] = last;
      this.now = Math.max(this.now, first.at);
      first.run();
    }
  }
}
