/**
 * Each route's latency without load, and a window of recent calls measured against it.
 *
 *   level    = ln(latency + 4 ms)           the 4 ms keeps jitter on a quick route from looking like load
 *   slowdown = mean(level − the route's baseline level) over the window
 *   noise    = mean((level − the route's previous level)²) ÷ 2, a variance that a trend does not inflate
 */
const JITTER_MS = 4;
/** Routes past this many share one baseline. */
const MAX_ROUTES = 256;
const BASELINE_CALLS = 500;
const NOISE_CALLS = 200;

interface Route {
  baseline: number;
  calls: number;
  lastLevel: number;
  windowSum: number;
  windowCalls: number;
}

export class LatencyBaseline {
  noise = 0;
  /** The calls in the window. */
  calls = 0;
  private slowdownSum = 0;
  private concurrencySum = 0;
  private lastSlowdown = 0;
  private noiseCalls = 0;
  private readonly routes = new Map<string | number, Route>();
  private readonly inWindow: Route[] = [];

  get slowdown(): number {
    return this.slowdownSum / this.calls;
  }

  /** The standard error of `slowdown`. */
  get error(): number {
    return Math.sqrt(this.noise / this.calls);
  }

  /** The mean number of calls in flight when the window's calls began. */
  get concurrency(): number {
    return this.concurrencySum / this.calls;
  }

  add(name: string | number, latencyMs: number, concurrency: number): void {
    const level = Math.log(latencyMs + JITTER_MS);
    const route = this.routes.get(name) ?? this.newRoute(name, level);
    this.noiseCalls = Math.min(NOISE_CALLS, this.noiseCalls + 1);
    this.noise += ((level - route.lastLevel) ** 2 / 2 - this.noise) / this.noiseCalls;
    route.lastLevel = level;
    if (route.windowCalls++ === 0) this.inWindow.push(route);
    route.windowSum += level - route.baseline;
    this.slowdownSum += level - route.baseline;
    this.concurrencySum += concurrency;
    this.calls++;
  }

  /** Averages a window that showed no sign of load into the baselines. */
  learn(): void {
    for (const route of this.inWindow) {
      route.calls = Math.min(BASELINE_CALLS, route.calls) + route.windowCalls;
      route.baseline += route.windowSum / route.calls;
    }
  }

  /** Moves the baselines a share of the way to this window. Routes that were not called move with the rest. */
  adopt(share: number): void {
    for (const route of this.routes.values()) {
      route.baseline += share * (route.windowCalls > 0 ? route.windowSum / route.windowCalls : this.slowdown);
      route.calls = Math.max(1, route.windowCalls);
    }
  }

  startWindow(): void {
    if (this.calls > 0) this.lastSlowdown = this.slowdown;
    for (let route = this.inWindow.pop(); route; route = this.inWindow.pop()) route.windowSum = route.windowCalls = 0;
    this.calls = this.slowdownSum = this.concurrencySum = 0;
  }

  private newRoute(name: string | number, level: number): Route {
    const key = this.routes.size < MAX_ROUTES ? name : -1;
    // A route first seen under load is taken to be as much slowed as the others.
    const baseline = level - Math.max(0, this.lastSlowdown);
    const route = this.routes.get(key) ?? { baseline, calls: 0, lastLevel: level, windowSum: 0, windowCalls: 0 };
    this.routes.set(key, route);
    return route;
  }
}
