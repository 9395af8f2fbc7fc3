/** The pannable surface. React Flow moves the view and renders only the pieces in sight. */
import { Background, MiniMap, type Node, type NodeProps, ReactFlow, ViewportPortal } from "@xyflow/react";
import { type MouseEvent, memo, type Ref, useEffect, useMemo, useRef } from "react";
import { showsMinimap } from "../actions";
import { MAX_ZOOM, MIN_ZOOM, opening, revealing, revealingBlock } from "../camera";
import type { Piece } from "../drawing";
import { cursor, type State, useCanvas } from "../session";
import { focusBoard, useStage } from "../stage";
import { Card } from "./Card";
import { Frame, Label, More, Pill, Slot } from "./Pieces";
import { ActionButton } from "./Toolbar";
import { Wires } from "./Wires";

type PieceNode = Node<{ piece: Piece }>;

const PieceView = memo(
  ({ data: { piece } }: NodeProps<PieceNode>) => {
    if (piece.type === "card") return <Card piece={piece} />;
    if (piece.type === "frame") return <Frame piece={piece} />;
    if (piece.type === "label") return <Label piece={piece} />;
    if (piece.type === "slot") return <Slot piece={piece} />;
    return piece.type === "more" ? <More piece={piece} /> : <Pill piece={piece} />;
  },
  (before, after) => before.data === after.data,
);

const NODE_TYPES = { piece: PieceView };

function nodeOf(piece: Piece): PieceNode {
  const { id, x, y, width, height } = piece;
  const zIndex = { frame: -2, card: 2, label: 1, slot: 1, more: 1, pill: 1 }[piece.type];
  // Sizes and handles are given, so React Flow need not render a piece to measure it.
  const size = { width, height };
  return {
    id,
    type: "piece",
    position: { x, y },
    ...size,
    measured: size,
    handles: [],
    zIndex,
    selectable: false,
    data: { piece },
  };
}

function mapColour({ data: { piece } }: PieceNode): string {
  return piece.type === "card" ? `var(--${piece.step.problems ? "bad" : `kind-${piece.step.kind}`})` : "transparent";
}

export function Board({ ref }: { ref: Ref<HTMLDivElement> }) {
  const stage = useStage();
  const { session, flow } = stage;
  const pieces = useCanvas((state) => state.drawing.pieces);
  const minimap = useCanvas(showsMinimap);
  const nodes = useMemo(() => pieces.map(nodeOf), [pieces]);
  const corner = useRef({ x: 0, y: 0 });
  useCamera();

  const pointOf = (event: MouseEvent) => flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });

  function selectWithin(event: MouseEvent) {
    const [a, b] = [corner.current, pointOf(event)];
    const meets = (start: number, length: number, one: number, other: number) =>
      start < Math.max(one, other) && start + length > Math.min(one, other);
    const caught = pieces.filter(
      (piece) => meets(piece.x, piece.width, a.x, b.x) && meets(piece.y, piece.height, a.y, b.y),
    );
    session.select(caught.flatMap((piece) => (piece.type === "card" ? [piece.step.key] : [])));
  }

  return (
    <div className="stage">
      <div
        ref={ref}
        className="board"
        role="application"
        aria-label="Canvas. Arrow keys go from step to step; the question mark lists all keys."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the board is the one tab stop for all its steps
        tabIndex={0}
        onPointerDownCapture={(event) => {
          corner.current = pointOf(event);
          focusBoard(stage);
        }}
        onMouseDown={(event) => event.preventDefault()}
      >
        <ReactFlow
          nodes={nodes}
          nodeTypes={NODE_TYPES}
          onlyRenderVisibleElements
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          disableKeyboardA11y
          deleteKeyCode={null}
          panActivationKeyCode={null}
          zIndexMode="manual"
          panOnScroll
          panOnScrollSpeed={1}
          zoomOnDoubleClick={false}
          paneDragThreshold={3}
          minZoom={MIN_ZOOM}
          maxZoom={MAX_ZOOM}
          onPaneClick={() => session.select([])}
          onSelectionEnd={selectWithin}
          proOptions={{ hideAttribution: true }}
        >
          <Background gap={20} size={1.4} color="var(--dots)" />
          <ViewportPortal>
            <Wires />
            <div className="marker" hidden />
          </ViewportPortal>
          {minimap && (
            <MiniMap<PieceNode> pannable zoomable nodeColor={mapColour} style={{ width: 110, height: 150 }} />
          )}
        </ReactFlow>
        <Announcer />
      </div>
      <div className="zoom">
        <ActionButton name="zoomIn" />
        <ActionButton name="zoomOut" />
        <ActionButton name="fit" />
      </div>
    </div>
  );
}

/** Frames the flow once, when the board first has a size. After that the view only follows the selection. */
function useCamera() {
  const { session, flow, board } = useStage();
  const ready = flow.viewportInitialized;
  useEffect(() => {
    if (!ready) return;
    const element = board();
    let width = 0;
    const observer = new ResizeObserver(() => {
      const size = element.getBoundingClientRect();
      if (size.width === 0 || size.height === 0) return;
      const view = flow.getViewport();
      const { bounds, pieces } = session.state.drawing;
      const marked = pieces.find((piece) => piece.type === "card" && piece.step.mark);
      flow.setViewport(
        width
          ? { ...view, x: view.x + (size.width - width) / 2 }
          : opening(bounds, size, cursor(session.state) ?? marked),
      );
      width = size.width;
      element.dataset.ready = "";
    });
    observer.observe(element);
    let known = session.state.places;
    const unsubscribe = session.store.subscribe((state, before) => {
      if (state.selection === before.selection && state.slot === before.slot && state.drawing === before.drawing)
        return;
      const [now, was] = [cursor(state), cursor(before)];
      if (!now || (now.id === was?.id && now.y === was.y && now.x === was.x)) return;
      const fresh = now.type === "card" && !known.has(now.step.key) && `frame:${now.step.key}`;
      const frame = fresh && state.drawing.pieces.find((piece) => piece.id === fresh);
      known = state.places;
      const sight = [flow.getViewport(), element.getBoundingClientRect()] as const;
      const view = frame ? revealingBlock(now, frame, ...sight) : revealing(now, ...sight);
      if (view) flow.setViewport(view);
    });
    return () => {
      observer.disconnect();
      unsubscribe();
    };
  }, [ready, session, flow, board]);
}

function spoken(state: State): string {
  if (state.selection.steps.length > 1) return `${state.selection.steps.length} steps selected`;
  const piece = cursor(state);
  if (piece?.type === "label") return `Branch ${piece.branch.name} of ${piece.step.name}. ${piece.branch.about}`;
  if (piece?.type === "slot") return `${piece.empty}. Press A to add one.`;
  if (piece?.type !== "card") return "";
  const { name, title, summary, note, problems = [], key } = piece.step;
  return [name, title, summary, note, ...problems, state.run.steps.get(key)?.status].filter(Boolean).join(". ");
}

/** Tells a screen reader where the keyboard is. */
function Announcer() {
  return (
    <div className="unseen" aria-live="polite">
      {useCanvas(spoken)}
    </div>
  );
}
