/** Everything that can be done by name. The toolbar, the keyboard and the list of shortcuts all read this table. */
import { fitted } from "./camera";
import { neighbour } from "./navigate";
import { downloadPicture } from "./picture";
import { cursor, type Popup, type State } from "./session";
import type { Stage } from "./stage";
import { isBlock } from "./tree";
import type { Direction, Gesture } from "./types";

export interface Action {
  title: string;
  /** `Mod` is Ctrl, or ⌘ on a Mac. `Arrows` stands for all four. */
  keys: string[];
  icon?: string;
  /** It changes the flow, so a read-only canvas has none of it. */
  edits?: boolean;
  /** Whether its button is lit. Keys do not ask: Python may be a few gestures ahead of what is drawn. */
  ready?: (state: State) => boolean;
  run: (stage: Stage, direction: Direction) => void;
}

const any = (state: State) => state.selection.steps.length > 0;
const blocks = ({ selection, places }: State) =>
  selection.steps.filter((key) => {
    const place = places.get(key);
    return place && isBlock(place.step);
  });
const sends = (gesture: Gesture) => ({ edits: true, run: ({ session }: Stage) => session.send(gesture) });
const opens = (popup: Popup) => ({ run: ({ session }: Stage) => session.set({ popup }) });

function go({ session }: Stage, direction: Direction, extend: boolean) {
  const { drawing, selection } = session.state;
  const pieces = extend ? drawing.pieces.filter((piece) => piece.type === "card") : drawing.pieces;
  const to = neighbour(pieces, cursor(session.state), direction);
  if (to?.type === "label") session.select([to.step.key], to.index);
  else if (to?.type === "card") {
    const known = selection.steps.indexOf(to.step.key);
    const kept = known < 0 ? selection.steps : selection.steps.slice(0, known);
    session.select([...(extend ? kept : []), to.step.key]);
  } else if (to) {
    session.select([]);
    session.set({ slot: to.id });
  }
}

export function showsMinimap({ minimap, places }: State): boolean {
  return minimap ?? places.size > 24;
}

const table = {
  go: { title: "Go to the next step or branch", keys: ["Arrows"], run: (stage, to) => go(stage, to, false) },
  extend: { title: "Select more steps", keys: ["Shift+Arrows"], run: (stage, to) => go(stage, to, true) },
  all: {
    title: "Select all steps",
    keys: ["Mod+A"],
    run: ({ session }) => session.select(session.state.view.steps.map((step) => step.key)),
  },
  none: { title: "Select nothing", keys: ["Escape"], run: ({ session }) => session.select([]) },
  add: {
    title: "Add a step after this one",
    keys: ["A", "Enter"],
    edits: true,
    run: ({ session }) => session.set({ popup: { type: "add", where: session.here() } }),
  },
  addBefore: {
    title: "Add a step before it",
    keys: ["Shift+A"],
    edits: true,
    ...opens({ type: "add", where: "before" }),
  },
  addBeside: { title: "Add a step beside it", keys: ["P"], edits: true, ...opens({ type: "add", where: "right" }) },
  addBranch: { title: "Add a branch", keys: ["B"], ...sends({ do: "add_branch" }) },
  nudge: {
    title: "Move the step or branch",
    keys: ["Alt+Arrows"],
    edits: true,
    run: ({ session }, direction) => session.send({ do: "nudge", direction }),
  },
  undo: { title: "Undo", icon: "undo", keys: ["Mod+Z"], ready: ({ view }) => view.canUndo, ...sends({ do: "undo" }) },
  redo: {
    title: "Redo",
    icon: "redo",
    keys: ["Mod+Shift+Z", "Mod+Y"],
    ready: ({ view }) => view.canRedo,
    ...sends({ do: "redo" }),
  },
  cut: { title: "Cut", icon: "content_cut", keys: ["Mod+X"], ready: any, ...sends({ do: "cut" }) },
  copy: { title: "Copy", icon: "content_copy", keys: ["Mod+C"], ready: any, ...sends({ do: "copy" }) },
  paste: {
    title: "Paste",
    icon: "content_paste",
    keys: ["Mod+V"],
    edits: true,
    run: ({ session }) => session.paste(session.here()),
  },
  duplicate: { title: "Duplicate", icon: "library_add", keys: ["Mod+D"], ready: any, ...sends({ do: "duplicate" }) },
  wrap: {
    title: "Wrap in a group or loop",
    icon: "picture_in_picture_center",
    keys: ["G"],
    edits: true,
    ready: any,
    ...opens({ type: "wrap" }),
  },
  unwrap: {
    title: "Unwrap",
    icon: "move_up",
    keys: ["Shift+G"],
    ready: (state) => state.selection.steps.length === 1 && blocks(state).length === 1,
    ...sends({ do: "unwrap" }),
  },
  delete: { title: "Delete", icon: "delete", keys: ["Delete", "Backspace"], ready: any, ...sends({ do: "delete" }) },
  fold: {
    title: "Fold or unfold",
    keys: ["Space"],
    run: ({ session }) => {
      const keys = blocks(session.state);
      session.fold(keys, !keys.every((key) => session.state.folded.has(key)));
    },
  },
  find: { title: "Find a step", icon: "search", keys: ["Mod+F", "/"], ...opens({ type: "find" }) },
  problems: { title: "List the problems", keys: ["!"], edits: true, ...opens({ type: "problems" }) },
  zoomIn: { title: "Zoom in", icon: "add", keys: ["+", "="], run: ({ flow }) => flow.zoomIn() },
  zoomOut: { title: "Zoom out", icon: "remove", keys: ["-"], run: ({ flow }) => flow.zoomOut() },
  fit: {
    title: "Fit the flow",
    icon: "fit_screen",
    keys: ["0"],
    run: ({ flow, session, board }) =>
      flow.setViewport(fitted(session.state.drawing.bounds, board().getBoundingClientRect())),
  },
  minimap: {
    title: "Show or hide the map",
    icon: "map",
    keys: ["M"],
    run: ({ session }) => session.set({ minimap: !showsMinimap(session.state) }),
  },
  picture: { title: "Download a picture", icon: "photo_camera", keys: ["Shift+P"], run: downloadPicture },
  keys: { title: "Keyboard shortcuts", icon: "keyboard", keys: ["?"], ...opens({ type: "keys" }) },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof table;
export const ACTIONS: Record<ActionName, Action> = table;

type Press = Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

export function actionFor(press: Press): Action | undefined {
  // On a keyboard with another alphabet, a letter's shortcut stays on the same physical key.
  const foreign = /^\p{L}$/u.test(press.key) && !/^[a-z]$/i.test(press.key);
  const key = foreign ? press.code.replace("Key", "") : press.key.replace(/^Arrow.*/, "Arrows").replace(" ", "Space");
  const symbol = /^[^a-z]$/i.test(key); // Whether it takes Shift depends on the keyboard.
  const held = [(press.ctrlKey || press.metaKey) && "Mod", press.altKey && "Alt", press.shiftKey && !symbol && "Shift"];
  const chord = [...held.filter(Boolean), key.length === 1 ? key.toUpperCase() : key].join("+");
  return Object.values(ACTIONS).find((action) => action.keys.includes(chord));
}

export function spelled(chord: string): string {
  const mac = /Mac|iPhone|iPad/.test(navigator.userAgent);
  return chord.replace("Mod", mac ? "⌘" : "Ctrl").replace("Alt", mac ? "⌥" : "Alt");
}
