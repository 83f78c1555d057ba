import type { Command } from 'commander';

/** Prints a command's result: `data` under `--json`, and otherwise the text for people. */
export function print(command: Command, data: unknown, text: string): void {
  process.stdout.write(`${command.optsWithGlobals().json ? JSON.stringify(data) : text}\n`);
}

/** Names and reasons come from other people, and must not steer the terminal or fake a line. */
export function plain(text: string): string {
  return text.replace(/\p{Cc}+/gu, ' ');
}

export function table(rows: string[][], indent = ''): string {
  const cells = rows.map((row) => row.map(plain));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return cells
    .map(
      (row) =>
        indent +
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd(),
    )
    .join('\n');
}
