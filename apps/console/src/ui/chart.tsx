import { clsx } from 'clsx';
import { useEffect, useRef, useState } from 'react';
import UPlot from 'uplot';
import { TONE_CLASS, type Tone } from './tone.ts';

const HEIGHT_PX = 150;

export interface Line {
  label: string;
  tone: Tone;
  /** A point with no data is undefined, and is drawn as a gap. */
  values: (number | undefined)[];
}

interface Props {
  title: string;
  timesMs: number[];
  lines: Line[];
  format: (value: number | undefined) => string;
}

/** A canvas cannot read CSS variables, so colours are looked up at each draw and follow the theme. */
const colour = (name: string) => () => getComputedStyle(document.body).getPropertyValue(`--color-${name}`);

function plotOptions({ lines, format }: Props, width: number, onCursor: (index?: number) => void): UPlot.Options {
  const font = `11px ${getComputedStyle(document.body).fontFamily}`;
  const axis = { stroke: colour('muted'), font, ticks: { show: false } };
  const clock = (seconds: number, stepSeconds: number) =>
    new Date(seconds * 1000).toLocaleTimeString([], {
      timeStyle: stepSeconds < 60 ? 'medium' : 'short',
      hourCycle: 'h23',
    });
  return {
    width,
    height: HEIGHT_PX,
    padding: [8, 26, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: 'page' } },
    scales: { y: { range: (_plot, _min, max) => [0, max > 0 ? max * 1.15 : 1] } },
    axes: [
      {
        ...axis,
        size: 26,
        space: 80,
        grid: { show: false },
        values: (_plot, ticks, _axis, _space, step) => ticks.map((tick) => clock(tick, step)),
      },
      { ...axis, size: 56, grid: { stroke: colour('line'), width: 1 }, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [{}, ...lines.map(({ tone }) => ({ stroke: colour(tone), width: 1.5, points: { show: false } }))],
    hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? undefined)] },
  };
}

/** Lines over time. All the charts of a page share one crosshair, and the legend reads the values under it. */
export function Chart(props: Props) {
  const { title, timesMs, lines, format } = props;
  const host = useRef<HTMLDivElement>(null);
  const [firstProps] = useState(props);
  const [plot, setPlot] = useState<UPlot>();
  const [cursorIndex, setCursorIndex] = useState<number>();

  useEffect(() => {
    const element = host.current;
    if (!element) return undefined;
    const created = new UPlot(plotOptions(firstProps, element.clientWidth, setCursorIndex), undefined, element);
    const resizes = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height: HEIGHT_PX }));
    resizes.observe(element);
    setPlot(created);
    return () => {
      resizes.disconnect();
      created.destroy();
    };
  }, [firstProps]);

  useEffect(() => {
    plot?.setData([timesMs.map((ms) => ms / 1000), ...lines.map(({ values }) => values.map((each) => each ?? null))]);
  }, [plot, timesMs, lines]);

  return (
    <figure className="card min-w-0 p-3">
      <figcaption className="flex flex-wrap items-baseline gap-x-3 text-xs">
        <span className="grow text-[13px] font-medium">{title}</span>
        {lines.map(({ label, tone, values }) => (
          <span key={label} className={clsx('flex items-center gap-1 text-muted', TONE_CLASS[tone])}>
            <span className="h-0.5 w-2.5 bg-(--tone)" />
            {label} <span className="font-medium text-ink">{format(values.at(cursorIndex ?? -1))}</span>
          </span>
        ))}
      </figcaption>
      <div ref={host} aria-hidden className="mt-1 overflow-hidden" style={{ height: HEIGHT_PX }} />
    </figure>
  );
}
