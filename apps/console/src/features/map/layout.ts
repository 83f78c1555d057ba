import { Graph, layout } from '@dagrejs/dagre';

/** Boxes have fixed sizes whatever they show, so that live figures and marks never move the map. */
export const NODE_SIZE = { width: 148, height: 60 };
export const LABEL_SIZE = { width: 104, height: 38 };

export interface Point {
  x: number;
  y: number;
}

export interface Link {
  caller: string;
  service: string;
}

export interface Route {
  /** SVG path data. */
  path: string;
  labelCentre: Point;
}

export interface MapLayout {
  /** Top left corners, by service. */
  corners: Map<string, Point>;
  /** By `linkId`. */
  routes: Map<string, Route>;
  width: number;
  height: number;
}

export const linkId = ({ caller, service }: Link): string => `${caller}>${service}`;

/** Level at every point, so that a line passes straight through its label. */
function curveThrough(points: Point[]): string {
  const segments = points.map(({ x, y }, index) => {
    const previous = points[index - 1];
    if (!previous) return `M${x},${y}`;
    const middleX = (previous.x + x) / 2;
    return `C${middleX},${previous.y} ${middleX},${y} ${x},${y}`;
  });
  return segments.join(' ');
}

/** Leaves and enters boxes at their sides, and runs level across each column that it passes. */
function routeBetween(from: Point, to: Point, bends: Point[], labelCentre: Point): Route {
  const side = (centre: Point, towards: Point) => ({
    x: centre.x + (Math.sign(towards.x - centre.x) * NODE_SIZE.width) / 2,
    y: centre.y,
  });
  const halfLabel = (Math.sign(to.x - from.x) * LABEL_SIZE.width) / 2;
  const across = bends.flatMap(({ x, y }) => [
    { x: x - halfLabel, y },
    { x: x + halfLabel, y },
  ]);
  const points = [side(from, bends[0] ?? to), ...across, side(to, bends.at(-1) ?? from)];
  return { path: curveThrough(points), labelCentre };
}

/** Callers on the left. Dagre reserves room for each label, so none overlap. The input's order does not matter. */
export function layOut(services: string[], links: Link[]): MapLayout {
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 34, edgesep: 22, ranksep: 76 });
  for (const service of services.toSorted()) graph.setNode(service, { ...NODE_SIZE });
  for (const link of links.toSorted((a, b) => linkId(a).localeCompare(linkId(b)))) {
    graph.setEdge(link.caller, link.service, { ...LABEL_SIZE, labelpos: 'c' });
  }
  layout(graph);

  const centre = (service: string): Point => graph.node(service);
  const corner = ({ x, y }: Point) => ({ x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 });
  const route = ({ caller, service }: Link) => {
    const { points, x, y }: Point & { points: Point[] } = graph.edge(caller, service);
    const bends = caller === service ? [{ x, y }] : points.slice(1, -1);
    return routeBetween(centre(caller), centre(service), bends, { x, y });
  };
  const { width, height } = graph.graph();
  return {
    corners: new Map(services.map((service) => [service, corner(centre(service))])),
    routes: new Map(links.map((link) => [linkId(link), route(link)])),
    width,
    height,
  };
}
