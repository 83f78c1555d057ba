import { closeSync, fstatSync, openSync, renameSync, writeSync } from 'node:fs';
import pino, { type Logger } from 'pino';

const MAX_LOG_BYTES = 20 * 1024 * 1024;

/** Appends to `file`. A full one becomes `file.1`, in place of the one before. */
export function openLog(file: string): Logger {
  let descriptor = openSync(file, 'a', 0o600);
  function write(line: string): void {
    try {
      writeSync(descriptor, line);
      if (fstatSync(descriptor).size < MAX_LOG_BYTES) return;
      renameSync(file, `${file}.1`);
      const full = descriptor;
      descriptor = openSync(file, 'a', 0o600);
      closeSync(full);
    } catch {
      // A full disk costs log lines, not the server.
    }
  }
  return pino({}, { write });
}
