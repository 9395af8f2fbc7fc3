/** Which part of the drawing is in sight. */
import type { Viewport } from "@xyflow/react";
import type { Box } from "./drawing";

interface Size {
  width: number;
  height: number;
}

export const MIN_ZOOM = 0.04;
export const MAX_ZOOM = 2;
const MARGIN = 18;
const READABLE = 0.62;

function zoomToFit(bounds: Box, size: Size): [across: number, down: number] {
  return [(size.width - 2 * MARGIN) / bounds.width, (size.height - 2 * MARGIN) / bounds.height];
}

/** The whole flow. */
export function fitted(bounds: Box, size: Size): Viewport {
  return { x: size.width / 2, y: MARGIN, zoom: Math.max(MIN_ZOOM, Math.min(1, ...zoomToFit(bounds, size))) };
}

/** The whole flow if it can still be read that way. Else its top, unless `focus` would be out of sight there. */
export function opening(bounds: Box, size: Size, focus?: Box): Viewport {
  const whole = fitted(bounds, size);
  if (whole.zoom >= READABLE) return whole;
  const top = { ...whole, zoom: Math.max(READABLE, Math.min(0.9, zoomToFit(bounds, size)[0])) };
  return focus && revealing(focus, top, size) ? centring(focus, top, size) : top;
}

/** The least pan that brings a box into sight; null if it is in sight already. */
export function revealing(box: Box, view: Viewport, size: Size): Viewport | null {
  const shift = (start: number, length: number, room: number) => {
    if (start < 0) return 3 * MARGIN - start;
    return start + length > room ? Math.max(-start, room - 4 * MARGIN - start - length) : 0;
  };
  const dx = shift(box.x * view.zoom + view.x, box.width * view.zoom, size.width);
  const dy = shift(box.y * view.zoom + view.y, box.height * view.zoom, size.height);
  return dx || dy ? { ...view, x: view.x + dx, y: view.y + dy } : null;
}

/** The least pan that shows a block's card, and as much of its frame as there is room for. */
export function revealingBlock(card: Box, frame: Box, view: Viewport, size: Size): Viewport | null {
  const across = frame.width * view.zoom <= size.width ? frame : card;
  const height = Math.min(frame.y + frame.height - card.y, (size.height - 5 * MARGIN) / view.zoom);
  return revealing({ x: across.x, width: across.width, y: card.y, height }, view, size);
}

/** A box in the middle, large enough to read. */
export function centring(box: Box, view: Viewport, size: Size): Viewport {
  const zoom = view.zoom < READABLE ? 1 : view.zoom;
  return {
    zoom,
    x: size.width / 2 - (box.x + box.width / 2) * zoom,
    y: size.height / 2 - (box.y + box.height / 2) * zoom,
  };
}
