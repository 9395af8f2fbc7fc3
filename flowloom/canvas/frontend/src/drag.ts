/** Dragging. A mouse move changes two elements' styles and nothing else, so its cost does not grow with the flow. */
import type { PointerEvent as ReactPointerEvent } from "react";
import type { Zone } from "./drawing";
import { focusBoard, type Stage } from "./stage";
import { dropping, type Load, nearest } from "./zones";

const THRESHOLD = 5;
/** Within this many pixels of the board's edge, a drag that lingers pans the view. */
const EDGE = 28;
const LINGER_MS = 250;

/** Call on pointer down. If the pointer is released without moving, the element's click goes ahead as usual. */
export function beginDrag(stage: Stage, down: ReactPointerEvent, lift: () => Load) {
  if (down.button !== 0 || stage.session.state.view.readOnly) return;
  const { session, flow } = stage;
  const board = stage.board();
  const part = (name: string) => board.closest(".flowloom")?.querySelector(name) as HTMLElement;
  const [ghost, hint, marker] = [part(".ghost"), part(".ghost-hint"), part(".marker")];
  const area = board.getBoundingClientRect();
  const listening = new AbortController();
  let [x, y] = [down.clientX, down.clientY];
  let load: Load | null = null;
  let zone: Zone | null = null;
  let frame = 0;
  let awayFromEdge = performance.now();

  const inside = () => x >= area.left && x <= area.right && y >= area.top && y <= area.bottom;

  function aim() {
    const view = flow.getViewport();
    const point: [number, number] = [(x - area.left - view.x) / view.zoom, (y - area.top - view.y) / view.zoom];
    const found = load && inside() ? nearest(session.state.drawing.zones, load, point) : null;
    if (found !== zone) mark(found);
  }

  function mark(found: Zone | null) {
    zone = found;
    hint.textContent = found?.hint ?? "";
    marker.hidden = !found;
    if (!found) return;
    marker.dataset.zone = found.id;
    marker.style.cssText = `translate:${found.x}px ${found.y}px;width:${found.width}px;height:${found.height}px`;
  }

  function pan(now: number) {
    frame = requestAnimationFrame(pan);
    const push = (at: number, low: number, high: number) =>
      Math.max(0, low + EDGE - at) - Math.max(0, at - high + EDGE);
    const [dx, dy] = inside() ? [push(x, area.left, area.right), push(y, area.top, area.bottom)] : [0, 0];
    if (!dx && !dy) awayFromEdge = now;
    if (now - awayFromEdge < LINGER_MS) return;
    const view = flow.getViewport();
    flow.setViewport({ ...view, x: view.x + dx * 0.6, y: view.y + dy * 0.6 });
    aim();
  }

  function move(event: PointerEvent) {
    [x, y] = [event.clientX, event.clientY];
    if (!load) {
      if (Math.hypot(x - down.clientX, y - down.clientY) < THRESHOLD) return;
      load = lift();
      session.set({ load, popup: null });
      frame = requestAnimationFrame(pan);
    }
    ghost.style.transform = `translate(${x}px,${y}px)`;
    aim();
  }

  function finish(drop: boolean) {
    listening.abort();
    cancelAnimationFrame(frame);
    if (!load) return;
    if (drop) aim();
    if (drop && zone) session.send(dropping(load, zone));
    mark(null);
    session.set({ load: null });
    focusBoard(stage);
    swallowClick();
  }

  const options = { signal: listening.signal, capture: true };
  window.addEventListener("pointermove", move, options);
  window.addEventListener("pointerup", () => finish(true), options);
  window.addEventListener("pointercancel", () => finish(false), options);
  window.addEventListener("keydown", (event) => event.key === "Escape" && finish(false), options);
}

/** The release that ends a drag is not a click. */
function swallowClick() {
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  window.addEventListener("click", (event) => event.stopPropagation(), options);
  for (const type of ["click", "pointerdown", "keydown"])
    window.addEventListener(type, () => listening.abort(), options);
}
