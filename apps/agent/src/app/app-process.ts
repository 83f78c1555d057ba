import { type ChildProcess, spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Log } from '../log.ts';

/** The agent's own credentials are no business of the app's. */
const PRIVATE_VARIABLES = new Set(['BALLAST_TOKEN']);
const COMMAND_NOT_FOUND = 127;

/** The command after `--`, which the agent starts and outlives. */
export class AppProcess {
  /** Its exit code, in the shell's convention. */
  readonly exited: Promise<number>;
  private readonly child: ChildProcess;

  constructor([program = '', ...args]: string[], log: Log) {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !PRIVATE_VARIABLES.has(name)));
    this.child = spawn(program, args, { stdio: 'inherit', env });
    this.exited = new Promise((resolve) => {
      this.child.on('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']));
      this.child.on('error', (error: NodeJS.ErrnoException) => {
        log.warn(`Cannot run ${program} (${error.code}). Check the command after --.`);
        resolve(COMMAND_NOT_FOUND);
      });
    });
  }

  /** SIGTERM, and SIGKILL if it takes too long. */
  async stop(graceMs: number): Promise<void> {
    this.child.kill('SIGTERM');
    const timer = setTimeout(() => this.kill(), graceMs);
    await this.exited;
    clearTimeout(timer);
  }

  kill(): void {
    this.child.kill('SIGKILL');
  }
}
