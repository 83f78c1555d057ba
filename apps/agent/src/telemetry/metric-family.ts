export type Labels = Record<string, string | undefined>;
export type Sample = [labels: Labels, value: number, suffix?: string];

/** One metric in the Prometheus text format. */
export function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value, suffix = '']) => {
    const pairs = Object.entries(labels).flatMap(([label, text]) =>
      text === undefined ? [] : [`${label}="${escapeLabel(text)}"`],
    );
    return `${name}${suffix}${pairs.length > 0 ? `{${pairs.join()}}` : ''} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
}

const escapeLabel = (text: string) => text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
