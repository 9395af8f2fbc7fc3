import { describe, expect, test } from "vitest";
import { actionFor } from "./actions";
import { opening, revealing } from "./camera";
import type { Box, Piece } from "./drawing";
import { layOut } from "./layout";
import { neighbour } from "./navigate";
import { Outbox, type Parcel } from "./outbox";
import { advance, NO_RUN, travelled, usage } from "./run";
import { search } from "./tree";
import type { Direction, Entry, Receipt, RunEvent, Step } from "./types";
import { dropping, type Load, nearest } from "./zones";

const step = (key: string, more: Partial<Step> = {}): Step => {
  return { key, name: key, title: "", icon: "", kind: "text", summary: "", levels: 1, room: 20, ...more };
};
const group = (key: string, ...chains: Step[][]) =>
  step(key, { branches: chains.map((steps, ref) => ({ ref, name: `${ref}`, about: "", otherwise: false, steps })) });
const draw = (steps: Step[], folded: string[] = []) => layOut(steps, 20, new Set(folded), false);
const middle = (box: Box): [number, number] => [box.x + box.width / 2, box.y + box.height / 2];
const find = (pieces: Piece[], id: string) => pieces.find((piece) => piece.id === id) as Piece;

function randomChain(seed: number): Step[] {
  let [state, count] = [seed, 0];
  const upTo = (most: number) => {
    state = (state * 48271) % 2147483647;
    return state % (most + 1);
  };
  const chain = (depth: number): Step[] =>
    Array.from({ length: upTo(3) }, () => {
      const [key, kind] = [`s${count++}`, depth ? upTo(4) : 0];
      if (kind === 2) return group(key, ...Array.from({ length: 1 + upTo(2) }, () => chain(depth - 1)));
      if (kind === 3) return step(key, { steps: chain(depth - 1) });
      if (kind === 4) return step(key, { steps: chain(depth - 1), between: chain(depth - 1) });
      return step(key, kind ? { note: "note" } : {});
    });
  return chain(3);
}

describe("layout", () => {
  test("in any nesting nothing overlaps, everything is inside its frames, and every zone can be hit", () => {
    const load = { levels: 1, entry: { router: true } } as Load;
    for (let seed = 1; seed <= 60; seed++) {
      const { pieces, zones } = draw(randomChain(seed * 7919));
      const solid = pieces.filter((piece) => piece.type !== "frame");
      const overlap = (a: Box, b: Box) =>
        a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
      const holds = (a: Box, b: Box) =>
        a.x <= b.x && b.x + b.width <= a.x + a.width && a.y <= b.y && b.y + b.height <= a.y + a.height;
      expect(new Set(pieces.map((piece) => piece.id)).size).toBe(pieces.length);
      expect(solid.filter((a) => solid.some((b) => a !== b && overlap(a, b)))).toEqual([]);
      expect(solid.filter((a) => a.within.some((key) => !holds(find(pieces, `frame:${key}`), a)))).toEqual([]);
      expect(zones.filter((zone) => nearest(zones, load, middle(zone)) !== zone)).toEqual([]);
    }
  });

  test("a folded block is one card", () => {
    const { pieces } = draw([group("g", [step("a")])], ["g"]);
    expect(pieces.filter((piece) => piece.type === "card").map((piece) => piece.id)).toEqual(["card:g"]);
  });
});

describe("dropping", () => {
  const { zones, pieces } = draw([step("a"), group("g", [step("b")], [step("c")])]);
  const moving = (key: string, levels = 1) => ({ steps: [key], levels }) as Load;
  const over = (id: string, load: Load) => nearest(zones, load, middle(find(pieces, id)));

  test("a block is not offered its own slots, nor a step the slots next to it", () => {
    expect(over("before:b", moving("g"))).toBeNull();
    expect(over("before:g", moving("a"))).toBeNull();
    expect(over("before:b", moving("a"))?.target).toEqual({ at: "before", step: "b" });
  });

  test("a slot without room is not offered", () => {
    expect(over("before:b", moving("a", 20))?.id).not.toBe("before:b");
  });

  test("only a router goes on a group", () => {
    const load = (router: boolean) => ({ levels: 1, entry: { key: "x", router } as Entry }) as Load;
    const zone = over("card:g", load(true));
    expect(zone && dropping(load(true), zone)).toEqual({ do: "give_router", entry: "x", step: "g" });
    expect(over("card:g", load(false))?.target.at).toBe("before");
  });
});

test("arrow keys follow the flow", () => {
  const loop = step("loop", { steps: [] });
  const { pieces } = draw([group("g", [step("a")], [step("b"), step("c")]), loop]);
  const walk = (...directions: Direction[]) => {
    let at: Piece | undefined;
    return directions.map((direction) => {
      at = neighbour(pieces, at, direction);
      return at?.id;
    });
  };
  expect(walk("down", "down", "down", "down", "down")).toEqual([
    "card:g",
    "label:0:g",
    "card:a",
    "card:loop",
    "end:loop:steps",
  ]);
  expect(walk("down", "down", "right", "down", "left").slice(2)).toEqual(["label:1:g", "card:b", "card:a"]);
});

describe("outbox", () => {
  const receipt = (more: Partial<Receipt>): Receipt => ({
    inbox: "one",
    sender: "",
    handled: 0,
    refusal: null,
    copied: null,
    ...more,
  });

  test("repeats a gesture until it is acknowledged, also to a restarted server", () => {
    const parcels: Parcel[] = [];
    const outbox = new Outbox((parcel) => parcels.push(parcel));
    const last = () => [parcels.at(-1)?.inbox, parcels.at(-1)?.gestures.map((gesture) => gesture.number)];
    outbox.acknowledge(receipt({}));
    outbox.send({ do: "undo" });
    outbox.send({ do: "redo" });
    expect(last()).toEqual(["one", [1, 2]]);
    outbox.acknowledge(receipt({ sender: "an earlier page", handled: 9 }));
    expect(outbox.pending).toHaveLength(2);
    const settled = outbox.acknowledge(receipt({ sender: parcels[0]?.sender, handled: 1 }));
    expect([settled(1), settled(2)]).toEqual([true, false]);
    outbox.acknowledge(receipt({ inbox: "two" }));
    expect(last()).toEqual(["two", [2]]);
  });
});

describe("runs", () => {
  const events = [
    { type: "step", step: "r", status: "running", route: { picked: ["x"], why: "It fits" } },
    { type: "token", text: "ignored" },
    { type: "step", step: "a", status: "running" },
    { type: "step", step: "r", status: "done", seconds: 1.26, tokens: 1200 },
  ] as RunEvent[];

  test("the latest event wins but the route stays", () => {
    const run = advance(NO_RUN, events);
    expect(run.steps.get("r")).toMatchObject({ status: "done", route: { picked: ["x"] } });
    expect(["x", "y"].map((picked) => travelled(run, { step: "r", finished: false, picked }))).toEqual([true, false]);
    expect(travelled(run, { step: "a", finished: true })).toBe(false);
  });

  test("nothing is still running after the end", () => {
    expect(advance(NO_RUN, [...events, { type: "end", status: "stopped" }]).steps.get("a")?.status).toBe("stopped");
  });

  test("time and tokens", () => {
    const shown = [0.0002, 0.042, 0.9999, 119.7].map((seconds) => usage({ status: "done", seconds }));
    expect(shown).toEqual(["<1 ms", "42 ms", "1.0 s", "2 min 0 s"]);
    expect(usage({ status: "done", seconds: 1.26, tokens: 1200 })).toBe("1.3 s · 1,200 tokens");
  });
});

test("the view opens readable, and pans only for what is out of sight", () => {
  const size = { width: 800, height: 600 };
  const view = opening({ x: -124, y: 0, width: 248, height: 40_000 }, size);
  expect(view.zoom).toBe(0.9);
  const far = { x: 0, y: 9000, width: 100, height: 50 };
  expect(revealing(far, opening({ x: -124, y: 0, width: 248, height: 40_000 }, size, far), size)).toBeNull();
  expect(revealing({ x: 0, y: 100, width: 100, height: 50 }, view, size)).toBeNull();
  expect(revealing({ x: 0, y: 900, width: 100, height: 50 }, view, size)).toMatchObject({ x: view.x, zoom: 0.9 });
});

test("shortcuts work on other keyboards", () => {
  const title = (key: string, code: string, held = {}) =>
    actionFor({ key, code, ctrlKey: false, metaKey: false, altKey: false, shiftKey: false, ...held })?.title;
  expect(title("я", "KeyZ", { ctrlKey: true })).toBe("Undo");
  expect(title("z", "KeyY", { metaKey: true, shiftKey: true })).toBe("Redo");
  expect(title("/", "Digit7", { shiftKey: true })).toBe("Find a step");
  expect(title("r", "KeyR", { ctrlKey: true })).toBeUndefined();
});

test("search puts title matches first", () => {
  const items: [string, string][] = [
    ["Agent", "uses a tool"],
    ["Toolbox", ""],
    ["Tool", ""],
    ["Text", ""],
  ];
  expect(search(items, " TOOL", (item) => item).map(([title]) => title)).toEqual(["Tool", "Toolbox", "Agent"]);
});
