import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** The proxy under test has one core to itself. The load, the apps and the control plane share another. */
export type Cores = Record<'proxy' | 'load' | 'either', string>;

const statusField = (pid: number, name: string) =>
  new RegExp(`^${name}:\\s*(\\S+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? '';

/** Runs `work` with this process on the load's core. */
export async function withCores<T>(work: (cores: Cores) => Promise<T>): Promise<T> {
  const allowed = statusField(process.pid, 'Cpus_allowed_list');
  const numbers = allowed.split(/[,-]/);
  const [load, proxy] = [numbers[0] ?? '0', numbers.at(-1) ?? '0'];
  const cores = { load, proxy, either: `${load},${proxy}` };
  if (cores.load === cores.proxy) console.error('warning: with one core, the proxy competes with its load.');
  const pin = (list: string) => execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', list, `${process.pid}`]);
  pin(cores.load);
  try {
    return await work(cores);
  } finally {
    pin(allowed);
  }
}

function childrenOf(parent: number): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  return pids.filter((pid) => {
    try {
      // The shell is the benchmark's own watcher.
      return statusField(pid, 'PPid') === String(parent) && statusField(pid, 'Name') !== 'sh';
    } catch {
      return false;
    }
  });
}

/** Of these processes and all their descendants. */
export function residentMb(pids: number[]): number {
  return pids.reduce((sum, pid) => sum + Number(statusField(pid, 'VmRSS')) / 1024 + residentMb(childrenOf(pid)), 0);
}
