/** Readies a series for a chart. One empty point in each stretch that no server watched breaks the line there. */
export function timeline<Point extends { at: number }>(series: Point[], stepMs: number) {
  const points = series.flatMap((point, index): { at: number; point?: Point }[] => {
    const { at } = point;
    const isBeforeGap = (series[index + 1]?.at ?? 0) > at + stepMs;
    return isBeforeGap ? [{ at, point }, { at: at + stepMs }] : [{ at, point }];
  });
  return {
    timesMs: points.map(({ at }) => at),
    read: (figure: (point: Point) => number | undefined) => points.map(({ point }) => point && figure(point)),
  };
}
