export interface Log {
  info(message: string): void;
  warn(message: string): void;
}

/** One line for each message, on standard error, which leaves standard output to the app. */
export function createLog(service: string, asJson: boolean): Log {
  const write = (level: string) => (message: string) => {
    const time = new Date().toISOString();
    const line = asJson ? JSON.stringify({ time, level, service, message }) : `${time} ballast ${level}: ${message}`;
    process.stderr.write(`${line}\n`);
  };
  return { info: write('info'), warn: write('warn') };
}
