/** Which drop zone a dragged thing is over. */
import { distance, type Point, type Zone } from "./drawing";
import type { Entry, Gesture } from "./types";

/** What is being dragged: a palette entry, or steps that are already in the flow. */
export type Load = { title: string; icon: string; kind: string; levels: number } & (
  | { entry: Entry; steps?: undefined }
  | { steps: string[]; entry?: undefined }
);

/** Whether to offer a zone, going by the room that Python gave it. Python has the last word on a drop. */
export function offers(zone: Zone, load: Load): boolean {
  if (zone.target.at === "group") return Boolean(load.entry?.router);
  return load.levels <= zone.room && !load.steps?.some((key) => zone.owners.includes(key));
}

/** Dropping one step in a slot next to itself leaves it where it is. */
export function changesNothing(zone: Zone, load: Load): boolean {
  return load.steps?.length === 1 && Boolean(zone.touches?.includes(load.steps[0] ?? ""));
}

/** How far from a zone a drop still counts. A new step always finds a slot. */
function reach(zone: Zone, load: Load): number {
  const { at } = zone.target;
  if (at === "group") return 0;
  if (at === "branch") return 16;
  if (at === "left" || at === "right") return 64;
  return load.entry ? Number.POSITIVE_INFINITY : 140;
}

export function nearest(zones: Zone[], load: Load, point: Point): Zone | null {
  let best: Zone | null = null;
  let least = Number.POSITIVE_INFINITY;
  for (const zone of zones) {
    const away = distance(zone, point);
    if (away < least && away <= reach(zone, load) && offers(zone, load)) [best, least] = [zone, away];
  }
  return best && !changesNothing(best, load) ? best : null;
}

export function dropping(load: Load, { target }: Zone): Gesture {
  if (target.at === "group") return { do: "give_router", entry: load.entry?.key ?? "", step: target.step };
  return load.entry
    ? { do: "add", entry: load.entry.key, where: target }
    : { do: "move", steps: load.steps, to: target };
}
