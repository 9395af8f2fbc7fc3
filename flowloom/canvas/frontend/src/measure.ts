/** The sizes of what is drawn. */
import { isBlock } from "./tree";
import type { Step } from "./types";

export const SIZE = {
  card: 248,
  /** A card in a branch, so that four fit side by side. */
  narrowCard: 166,
  cardHeight: 52,
  note: 34,
  /** Between two steps; a slot sits in it. */
  gap: 34,
  column: 14,
  padding: 12,
  /** Beside a loop's steps, for the way back and the way out. */
  lane: 44,
  pill: 30,
  slot: 20,
  emptySlot: 34,
};

export class Ruler {
  private readonly widths = new Map<Step, number>();

  constructor(private readonly folded: ReadonlySet<string>) {}

  isOpen(step: Step): boolean {
    return isBlock(step) && !this.folded.has(step.key);
  }

  chain(steps: Step[], card: number): number {
    return steps.reduce((widest, step) => Math.max(widest, this.step(step, card)), card);
  }

  /** The width of a group's branches side by side. */
  columns(step: Step): number {
    const widths = (step.branches ?? []).map((branch) => this.chain(branch.steps, SIZE.narrowCard));
    return widths.reduce((sum, width) => sum + width + SIZE.column, -SIZE.column);
  }

  step(step: Step, card: number): number {
    if (!this.isOpen(step)) return card;
    let width = this.widths.get(step);
    if (width === undefined) {
      width = step.branches
        ? Math.max(this.columns(step) + 2 * SIZE.padding, card + 2 * 38)
        : this.chain([...(step.steps ?? []), ...(step.between ?? [])], card) + 2 * (step.between ? SIZE.lane : 20);
      this.widths.set(step, width);
    }
    return width;
  }
}
