import { Chart } from '../../ui/chart.tsx';
import { formatLatency, formatRate } from '../../ui/format.ts';
import { timeline } from '../../ui/timeline.ts';
import type { ServiceDetail, Stats } from '../api/trpc.ts';

export function ServiceCharts({ detail: { series, stepMs } }: { detail: ServiceDetail }) {
  const { timesMs, read } = timeline(series, stepMs);
  const rateOf = (count: (stats: Stats) => number) =>
    read((stats) => stats.calls && (stats.rate * count(stats)) / stats.calls);
  return (
    <div className="grid gap-4 lg:grid-cols-2">
      <Chart
        title="Calls"
        timesMs={timesMs}
        format={formatRate}
        lines={[
          { label: 'All', tone: 'accent', values: read((stats) => stats.rate) },
          { label: 'Failed', tone: 'bad', values: rateOf((stats) => stats.failed) },
          { label: 'Refused by the mesh', tone: 'refused', values: rateOf((stats) => stats.refused) },
        ]}
      />
      <Chart
        title="Latency"
        timesMs={timesMs}
        format={formatLatency}
        lines={[
          { label: 'p50', tone: 'muted', values: read((stats) => stats.p50Ms) },
          { label: 'p95', tone: 'accent', values: read((stats) => stats.p95Ms) },
          { label: 'p99', tone: 'warn', values: read((stats) => stats.p99Ms) },
        ]}
      />
    </div>
  );
}
