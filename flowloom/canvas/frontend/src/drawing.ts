/** What a laid-out flow consists of, and the geometry that its users share. */
import type { Passage } from "./run";
import type { Branch, Step, Target } from "./types";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export type Point = [x: number, y: number];

/** A place to drop on. */
export interface Zone extends Box {
  id: string;
  target: Target | { at: "group"; step: string };
  /** What dropping here does. */
  hint: string;
  room: number;
  /** The steps that it belongs to or lies inside, which take it along when they are lifted. */
  owners: string[];
  /** The steps on either side of a slot. */
  touches?: string[];
}

export type Shape =
  | { type: "card"; step: Step; folded: boolean; span: number }
  | { type: "frame"; step: Step }
  | { type: "label"; step: Step; branch: Branch; index: number }
  | { type: "slot"; zone: Zone; target: Target; empty?: string }
  | { type: "more"; zone: Zone; step: Step }
  | { type: "pill"; icon: string; text: string; end?: "start" | "answer" };

export type Piece = Box & Shape & { id: string; within: string[] };

export interface Wire {
  points: Point[];
  passage: Passage | null;
  arrow?: boolean;
  caption?: { text: string; at: Point };
}

export interface Drawing {
  pieces: Piece[];
  wires: Wire[];
  zones: Zone[];
  bounds: Box;
}

export const cardId = (key: string) => `card:${key}`;
export const labelId = (key: string, index: number) => `label:${index}:${key}`;

export function centred(x: number, y: number, width: number, height: number): Box {
  return { x: x - width / 2, y, width, height };
}

export function distance(box: Box, [x, y]: Point): number {
  return Math.hypot(Math.max(box.x - x, 0, x - box.x - box.width), Math.max(box.y - y, 0, y - box.y - box.height));
}

/** SVG path data for a wire, with its corners rounded. */
export function pathOf({ points, arrow }: Wire): string {
  let path = "";
  points.forEach((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before) path += `M${point}`;
    else if (after) path += `L${towards(point, before, 8)}Q${point} ${towards(point, after, 8)}`;
    else {
      path += `L${point}`;
      const [x, y] = towards(point, before, 5);
      const [dx, dy] = [(point[1] - y) * 0.8, (point[0] - x) * 0.8];
      if (arrow) path += `M${x + dx},${y - dy}L${point}L${x - dx},${y + dy}`;
    }
  });
  return path;
}

function towards([x, y]: Point, [toX, toY]: Point, most: number): Point {
  const length = Math.hypot(toX - x, toY - y);
  const share = length && Math.min(most, length / 2) / length;
  return [Math.round((x + (toX - x) * share) * 10) / 10, Math.round((y + (toY - y) * share) * 10) / 10];
}
