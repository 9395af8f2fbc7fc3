/** Where an arrow key leads. */
import type { Piece } from "./drawing";
import type { Direction } from "./types";

/** The keyboard stops at steps, branches, and the empty chains that no branch stands for. */
function isStop(piece: Piece): boolean {
  if (piece.type === "slot") return Boolean(piece.empty) && !("branch" in piece.target);
  return piece.type === "card" || piece.type === "label";
}

export function neighbour(pieces: Piece[], from: Piece | undefined, direction: Direction): Piece | undefined {
  const stops = pieces.filter(isStop);
  if (!from) return direction === "up" ? stops.at(-1) : stops[0];
  const vertical = direction === "up" || direction === "down";
  const sign = direction === "down" || direction === "right" ? 1 : -1;
  let best: Piece | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const stop of stops) {
    const dx = stop.x + stop.width / 2 - from.x - from.width / 2;
    const dy = stop.y - from.y;
    const [along, across] = vertical ? [dy * sign, dx] : [dx * sign, dy];
    if (along < 1) continue;
    // Up and down keep to the way the flow runs: never into another branch, and into a group through its branches.
    if (vertical && !inLine(stops, from, stop)) continue;
    if (!vertical && (from.within.length === 0 || stop.within[0] !== from.within[0])) continue;
    const cost = vertical ? along + Math.abs(across) / 1000 : along + 3 * Math.abs(across);
    if (cost < least) [best, least] = [stop, cost];
  }
  return best;
}

function inLine(stops: Piece[], a: Piece, b: Piece): boolean {
  const shared = a.within.filter((key) => b.within.includes(key));
  return shared.every((group) => branchOf(stops, a, group) === branchOf(stops, b, group));
}

/** Pieces come in drawn order, so a piece's branch is the group's last label before it. */
function branchOf(stops: Piece[], piece: Piece, group: string): Piece | undefined {
  for (let index = stops.indexOf(piece); index >= 0; index--) {
    const stop = stops[index];
    if (stop?.type === "label" && stop.step.key === group) return stop;
    if (!stop?.within.includes(group)) return undefined;
  }
  return undefined;
}
