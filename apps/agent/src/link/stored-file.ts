import { readFileSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as z from 'zod';
import type { Log } from '../log.ts';

const FORMAT = 1;

/** One JSON value on disk, replaced whole or not at all. Trouble with the disk is logged, and never stops the agent. */
export class StoredFile<Value> {
  private writing = Promise.resolve();
  private next: Value | undefined;
  private hasWarned = false;

  constructor(
    private readonly path: string,
    private readonly schema: z.ZodType<Value>,
    private readonly log: Log,
  ) {}

  read(): Value | undefined {
    try {
      const file = z
        .object({ format: z.literal(FORMAT), value: z.unknown() })
        .parse(JSON.parse(readFileSync(this.path, 'utf8')));
      return this.schema.parse(file.value);
    } catch (error) {
      const { code = 'it is damaged' } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT') this.log.warn(`Ignoring ${this.path} (${code}); the server will send it again.`);
      return undefined;
    }
  }

  /** Of several values that come during one write, only the last is written. */
  save(value: Value): void {
    if (this.next === undefined) this.writing = this.writing.then(() => this.write());
    this.next = value;
  }

  flush(): Promise<void> {
    return this.writing;
  }

  private async write(): Promise<void> {
    const draft = `${this.path}.${process.pid}.tmp`;
    const value = this.next;
    this.next = undefined;
    try {
      await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
      await writeFile(draft, JSON.stringify({ format: FORMAT, value }), { mode: 0o600, flush: true });
      await rename(draft, this.path);
      this.hasWarned = false;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (!this.hasWarned)
        this.log.warn(`Cannot write ${this.path} (${code}). Until that is mended, a restart needs the server.`);
      this.hasWarned = true;
    }
  }
}
