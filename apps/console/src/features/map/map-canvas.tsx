import { Panel, ReactFlow, useReactFlow, useStore } from '@xyflow/react';
import { Maximize, Minus, Plus } from 'lucide-react';
import { useCallback, useEffect, useMemo } from 'react';
import { Button } from '../../ui/button.tsx';
import type { Edge, Service } from '../api/trpc.ts';
import { CallEdge, type CallEdgeType } from './call-edge.tsx';
import { type Link, layOut, linkId, NODE_SIZE } from './layout.ts';
import { ServiceNode, type ServiceNodeType } from './service-node.tsx';

const NODE_TYPES = { service: ServiceNode };
const EDGE_TYPES = { calls: CallEdge };
/** Past this, moving dots cost more than they tell. */
const MAX_ANIMATED_EDGES = 80;
const MAX_FITTED_ZOOM = 1.15;
const MARGIN_PX = 12;

interface Props {
  services: Service[];
  /** Every edge to draw; `edges` has the figures of those that carry calls now. */
  links: Link[];
  edges: Edge[];
  selected: string;
  onSelect: (service: string) => void;
}

export function MapCanvas({ services, links, edges, selected, onSelect }: Props) {
  // Keyed on the topology's text, so that new figures never cause a new layout.
  const topology = JSON.stringify([services.map(({ name }) => name), links]);
  const layout = useMemo(() => layOut(...(JSON.parse(topology) as [string[], Link[]])), [topology]);
  const callsByLink = new Map(edges.map((edge) => [linkId(edge), edge]));

  const nodes = services.map(
    (service): ServiceNodeType => ({
      id: service.name,
      type: 'service',
      position: layout.corners.get(service.name) ?? { x: 0, y: 0 },
      ...NODE_SIZE,
      // Without this, each poll's fresh nodes would be measured again and their edges would blink.
      measured: NODE_SIZE,
      data: { service, isSelected: service.name === selected, onSelect: () => onSelect(service.name) },
    }),
  );
  const flowEdges = links.flatMap((link): CallEdgeType[] => {
    const id = linkId(link);
    const route = layout.routes.get(id);
    if (!route) return [];
    const isAnimated = links.length <= MAX_ANIMATED_EDGES;
    const data = { route, calls: callsByLink.get(id), isAnimated, onSelect: () => onSelect(link.service) };
    return [{ id, type: 'calls', source: link.caller, target: link.service, data }];
  });

  return (
    <ReactFlow
      nodes={nodes}
      edges={flowEdges}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      zoomOnDoubleClick={false}
      panActivationKeyCode={null}
      minZoom={0.02}
      onPaneClick={() => onSelect('')}
      proOptions={{ hideAttribution: true }}
      aria-label="Service map"
    >
      <ViewControls width={layout.width} height={layout.height} />
    </ReactFlow>
  );
}

/** Fits the map when its size or the window's changes, and otherwise leaves the view to the user. */
function ViewControls({ width, height }: { width: number; height: number }) {
  const { zoomIn, zoomOut, setViewport, viewportInitialized } = useReactFlow();
  const paneWidth = useStore((state) => state.width);
  const paneHeight = useStore((state) => state.height);
  const fit = useCallback(() => {
    const room = (panePx: number, mapPx: number) => (panePx - 2 * MARGIN_PX) / mapPx;
    const zoom = Math.min(MAX_FITTED_ZOOM, room(paneWidth, width), room(paneHeight, height));
    if (zoom > 0) void setViewport({ zoom, x: (paneWidth - width * zoom) / 2, y: (paneHeight - height * zoom) / 2 });
  }, [paneWidth, paneHeight, width, height, setViewport]);
  useEffect(fit, [fit, viewportInitialized]);

  return (
    <Panel position="top-right" className="card m-3! flex flex-col">
      <Button look="quiet" aria-label="Zoom in" onClick={() => void zoomIn()}>
        <Plus />
      </Button>
      <Button look="quiet" aria-label="Zoom out" onClick={() => void zoomOut()}>
        <Minus />
      </Button>
      <Button look="quiet" aria-label="Fit the map" onClick={fit}>
        <Maximize />
      </Button>
    </Panel>
  );
}
