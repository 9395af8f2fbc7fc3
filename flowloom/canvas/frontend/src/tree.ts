/** Walking the drawn tree of steps. */
import type { Step } from "./types";

export function isBlock(step: Step): boolean {
  return Boolean(step.branches ?? step.steps);
}

export function children(step: Step): Step[] {
  return [...(step.branches ?? []).flatMap((branch) => branch.steps), ...(step.steps ?? []), ...(step.between ?? [])];
}

export interface Placed {
  step: Step;
  /** The keys of the blocks around it, outermost first. */
  within: string[];
}

/** Every step by its key, in drawn order. */
export function placesOf(steps: Step[], within: string[] = [], found = new Map<string, Placed>()) {
  for (const step of steps) {
    found.set(step.key, { step, within });
    if (isBlock(step)) placesOf(children(step), [...within, step.key], found);
  }
  return found;
}

/** The items that hold every word of the query: first those whose title matches, best first. */
export function search<T>(items: T[], query: string, texts: (item: T) => [title: string, rest: string]): T[] {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return items;
  const words = wanted.split(/\s+/);
  const ranked = items.flatMap((item) => {
    const [title = "", rest = ""] = texts(item).map((text) => text.toLowerCase());
    if (!words.every((word) => title.includes(word) || rest.includes(word))) return [];
    return [{ item, rank: [title === wanted, title.startsWith(wanted), title.includes(wanted), true].indexOf(true) }];
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}
