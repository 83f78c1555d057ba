import { Graph, layout } from '@dagrejs/dagre';

/** Boxes have fixed sizes whatever they show, so that live figures and marks never move the map. */
export const NODE_SIZE = { width: 176, height: 56 };
export const LABEL_SIZE = { width: 112, height: 38 };
const ARROW_LENGTH = 7;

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
  /** The SVG transform that puts a downward arrowhead at the path's end. */
  arrow: string;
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

/** Upright at every point, so that a line passes straight through its label. */
function curveThrough(points: Point[]): string {
  const segments = points.map(({ x, y }, index) => {
    const previous = points[index - 1];
    if (!previous) return `M${x},${y}`;
    const middleY = (previous.y + y) / 2;
    return `C${previous.x},${middleY} ${x},${middleY} ${x},${y}`;
  });
  return segments.join(' ');
}

/** Lines fan out along a box's top and bottom, and run upright across each row that they pass. */
function routeBetween(from: Point, to: Point, bends: Point[], labelCentre: Point): Route {
  const side = (centre: Point, towards: Point) => ({
    x: centre.x + Math.tanh((towards.x - centre.x) / NODE_SIZE.width) * NODE_SIZE.width * 0.35,
    y: centre.y + (Math.sign(towards.y - centre.y) * NODE_SIZE.height) / 2,
  });
  const halfLabel = (Math.sign(to.y - from.y) * LABEL_SIZE.height) / 2;
  const across = bends.flatMap(({ x, y }) => [
    { x, y: y - halfLabel },
    { x, y: y + halfLabel },
  ]);
  const end = side(to, bends.at(-1) ?? from);
  const arrowBase = { x: end.x, y: end.y - Math.sign(halfLabel) * ARROW_LENGTH };
  const arrow = `translate(${end.x} ${end.y}) rotate(${to.y < from.y ? 180 : 0})`;
  return { path: curveThrough([side(from, bends[0] ?? to), ...across, arrowBase]), arrow, labelCentre };
}

/** Callers above what they call. Dagre reserves room for each label, so none overlap. The input's order does not matter. */
export function layOut(services: string[], links: Link[]): MapLayout {
  const graph = new Graph().setGraph({ rankdir: 'TB', nodesep: 56, edgesep: 28, ranksep: 64 });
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
