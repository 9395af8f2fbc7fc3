/** Lays a tree of steps out from top to bottom. The main chain stays on x = 0, so an edit moves little. */
import type { Box, Drawing, Piece, Point, Shape, Wire, Zone } from "./drawing";
import { cardId, centred, labelId } from "./drawing";
import { Ruler, SIZE } from "./measure";
import type { Passage } from "./run";
import { isBlock } from "./tree";
import type { Step, Target } from "./types";

/** Where a chain is drawn. */
interface Lane {
  x: number;
  card: number;
  within: string[];
  room: number;
}

/** The loose end of what has been drawn so far. */
interface Tip {
  y: number;
  passage: Passage | null;
}

type End = Extract<Target, { at: "end" }>;

export function layOut(steps: Step[], room: number, folded: ReadonlySet<string>, readOnly: boolean): Drawing {
  return new Pen(new Ruler(folded), readOnly).flow(steps, room);
}

class Pen {
  private readonly pieces: Piece[] = [];
  private readonly wires: Wire[] = [];
  private readonly zones: Zone[] = [];

  constructor(
    private readonly ruler: Ruler,
    private readonly readOnly: boolean,
  ) {}

  flow(steps: Step[], room: number): Drawing {
    const lane: Lane = { x: 0, card: SIZE.card, within: [], room };
    this.put("start", centred(0, 0, 116, SIZE.pill), lane, {
      type: "pill",
      icon: "chat",
      text: "Message",
      end: "start",
    });
    const tip = this.chain(steps, lane, { y: SIZE.pill, passage: null }, { at: "end" }, "Drag a step here");
    const answer = centred(0, tip.y, 116, SIZE.pill);
    this.put("answer", answer, lane, { type: "pill", icon: "flag", text: "Answer", end: "answer" });
    const bounds = centred(0, 0, this.ruler.chain(steps, SIZE.card), tip.y + SIZE.pill);
    return { pieces: this.pieces, wires: this.wires, zones: this.zones, bounds };
  }

  private put(id: string, box: Box, lane: Lane, shape: Shape) {
    this.pieces.push({ id, ...box, within: lane.within, ...shape });
  }

  private zone(zone: Zone): Zone {
    if (!this.readOnly) this.zones.push(zone);
    return zone;
  }

  private wire(passage: Passage | null, points: Point[], more?: Partial<Wire>) {
    this.wires.push({ points, passage, ...more });
  }

  private down(x: number, from: Tip, length: number, arrow = false): Tip {
    const y = from.y + length;
    this.wires.push({
      points: [
        [x, from.y],
        [x, y],
      ],
      passage: from.passage,
      arrow,
    });
    return { ...from, y };
  }

  private chain(steps: Step[], lane: Lane, from: Tip, end: End, invitation: string): Tip {
    const endId = ["end", end.step, end.branch ?? end.chain].filter((part) => part !== undefined).join(":");
    const slot = (id: string, target: Target, box: Box, touches: string[], empty?: string) => {
      const area = empty ? box : centred(lane.x, box.y, lane.card / 2, box.height);
      const zone = this.zone({ ...area, id, target, hint: "", room: lane.room, owners: lane.within, touches });
      if (!this.readOnly) this.put(id, box, lane, { type: "slot", zone, target, empty });
    };
    const dot = (y: number) => centred(lane.x, y + (SIZE.gap - SIZE.slot) / 2 - 3, SIZE.slot, SIZE.slot);

    if (steps.length === 0) {
      if (this.readOnly) return this.down(lane.x, from, SIZE.gap);
      const first = lane.within.length === 0;
      const [gap, width, height] = first ? [SIZE.gap, 400, 190] : [16, lane.card, SIZE.emptySlot];
      const top = this.down(lane.x, from, gap);
      slot(endId, end, centred(lane.x, top.y, width, height), [], invitation);
      return this.down(lane.x, { ...top, y: top.y + height }, first ? gap : 12, first);
    }
    let tip = from;
    let previous: string[] = [];
    for (const step of steps) {
      slot(`before:${step.key}`, { at: "before", step: step.key }, dot(tip.y), [...previous, step.key]);
      const top = this.down(lane.x, { y: tip.y, passage: { step: step.key, finished: false } }, SIZE.gap, true);
      tip = { y: this.step(step, lane, top.y), passage: { step: step.key, finished: true } };
      previous = [step.key];
    }
    slot(endId, end, dot(tip.y), previous);
    return this.down(lane.x, tip, SIZE.gap, lane.within.length === 0);
  }

  /** Returns the y at which the step ends. */
  private step(step: Step, lane: Lane, y: number): number {
    const open = this.ruler.isOpen(step);
    const span = this.ruler.step(step, lane.card);
    const card = centred(lane.x, y, lane.card, SIZE.cardHeight + (step.note ? SIZE.note : 0));
    this.put(cardId(step.key), card, lane, { type: "card", step, folded: isBlock(step) && !open, span });
    const inner = { ...lane, within: [...lane.within, step.key], room: step.room - 1 };
    for (const at of ["left", "right"] as const) {
      const edge = centred(lane.x + ((at === "left" ? -1 : 1) * lane.card) / 2, y + 4, 10, SIZE.cardHeight - 8);
      const [id, hint] = [`${at}:${step.key}`, `At the same time as ${step.name}`];
      this.zone({ ...edge, id, target: { at, step: step.key }, hint, room: inner.room, owners: inner.within });
    }
    if (!open) return y + card.height;

    const frame = centred(lane.x, y + SIZE.cardHeight / 2, span, 0);
    const from = { y: y + card.height, passage: { step: step.key, finished: false } };
    const bottom = step.branches ? this.group(step, inner, from, card, frame) : this.loop(step, inner, from, frame);
    this.put(`frame:${step.key}`, { ...frame, height: bottom - frame.y }, inner, { type: "frame", step });
    return bottom;
  }

  private group(step: Step, lane: Lane, from: Tip, card: Box, frame: Box): number {
    const { key } = step;
    const rules = { room: lane.room, owners: lane.within };
    const hint = `Let ${step.name} pick among its branches`;
    this.zone({ ...card, ...rules, id: `group:${key}`, target: { at: "group", step: key }, hint });
    const width = frame.width - card.width > 200 ? 80 : 24;
    const more = { x: frame.x + frame.width - width - 7, y: frame.y + 6, width, height: 24 };
    const id = `branch:${key}`;
    const zone = this.zone({ ...more, ...rules, id, target: { at: "branch", step: key }, hint: "In a new branch" });
    if (!this.readOnly) this.put(id, more, lane, { type: "more", zone, step });

    const [fork, top] = [from.y + 13, from.y + 26];
    const labelHeight = step.routed ? 42 : 22;
    let left = lane.x - this.ruler.columns(step) / 2;
    const tips = (step.branches ?? []).map((branch, index) => {
      const span = this.ruler.chain(branch.steps, SIZE.narrowCard);
      const x = left + span / 2;
      left += span + SIZE.column;
      const passage = { step: key, finished: false, picked: step.routed ? branch.name : undefined };
      this.wire(passage, [
        [lane.x, from.y],
        [lane.x, fork],
        [x, fork],
        [x, top],
      ]);
      const label = centred(x, top, SIZE.narrowCard, labelHeight);
      this.put(labelId(key, index), label, lane, { type: "label", step, branch, index });
      const end: End = { at: "end", step: key, branch: branch.ref };
      const column = { ...lane, x, card: SIZE.narrowCard };
      return { x, ...this.chain(branch.steps, column, { y: top + labelHeight, passage }, end, "Drop a step") };
    });
    const join = Math.max(top, ...tips.map((tip) => tip.y)) + 2;
    const bottom = join + 14;
    for (const { x, y, passage } of tips)
      this.wire(passage, [
        [x, y],
        [x, join],
        [lane.x, join],
        [lane.x, bottom],
      ]);
    return bottom;
  }

  private loop(step: Step, lane: Lane, from: Tip, frame: Box): number {
    const { key, between } = step;
    const { x } = lane;
    const start = between ? this.down(x, from, 14) : from;
    const body = this.chain(step.steps ?? [], lane, start, { at: "end", step: key, chain: "steps" }, "Drop a step");
    const pill = centred(x, body.y, lane.card, 26);
    const icon = between ? "alt_route" : "list";
    this.put(`closing:${key}`, pill, lane, { type: "pill", icon, text: step.closing ?? "" });
    const finished = { step: key, finished: true };
    const below = pill.y + pill.height;
    if (!between) return this.down(x, { y: below, passage: finished }, SIZE.padding).y;

    // Nothing tells of a second round but a step between rounds having run.
    const again = { step: between[0]?.key ?? "", finished: false };
    const end: End = { at: "end", step: key, chain: "between" };
    const tip = this.chain(between, lane, { y: below, passage: again }, end, "Between rounds (optional)");
    const [back, out] = [frame.x + SIZE.lane / 2, frame.x + frame.width - SIZE.lane / 2];
    const [turn, middle] = [tip.y + 2, pill.y + pill.height / 2];
    const caption = (text: string, ...at: Point) => ({ caption: { text, at } });
    this.wire(
      tip.passage,
      [
        [x, tip.y - 8],
        [x, turn],
        [back, turn],
        [back, start.y],
        [x - 3, start.y],
      ],
      {
        arrow: true,
        ...caption("again", back, (turn + start.y) / 2),
      },
    );
    const [join, bottom] = [turn + 14, turn + 28];
    const way: Point[] = [
      [pill.x + pill.width, middle],
      [out, middle],
      [out, join],
      [x, join],
      [x, bottom],
    ];
    this.wire(finished, way, caption("done", out, (middle + join) / 2));
    return bottom;
  }
}
