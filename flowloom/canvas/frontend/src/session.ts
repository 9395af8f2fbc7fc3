/** One canvas's state: what Python last sent, what the user is in the middle of, and the run being shown. */
import { createContext, useContext } from "react";
import { createStore, useStore } from "zustand";
import { cardId, type Drawing, labelId, type Piece } from "./drawing";
import { layOut } from "./layout";
import { Outbox, type Parcel } from "./outbox";
import { advance, follow, NO_RUN, type Run } from "./run";
import { type Placed, placesOf } from "./tree";
import type { Gesture, Selection, View, Where } from "./types";
import type { Load } from "./zones";

export type Popup = { type: "add"; where: Where; at?: DOMRect } | { type: "wrap" | "find" | "problems" | "keys" };

export interface State {
  view: View;
  places: Map<string, Placed>;
  drawing: Drawing;
  folded: ReadonlySet<string>;
  selection: Selection;
  /** The id of the empty slot that the keyboard is on. */
  slot: string | null;
  run: Run;
  load: Load | null;
  popup: Popup | null;
  /** Null until the user decides: then it shows for large flows. */
  minimap: boolean | null;
  notice: { text: string } | null;
  saving: "no" | "yes" | "stalled";
}

const CLIPBOARD = "flowloom.clipboard";
const RESEND_MS = 2500;

export class Session {
  readonly store;
  private readonly outbox;
  private stopFollowing = () => {};
  private timer = 0;
  private drawn = "";

  constructor(view: View, post: (parcel: Parcel) => void) {
    this.outbox = new Outbox(post);
    this.store = createStore<State>(() => ({
      view: { ...view, eventsUrl: null },
      ...draw({ ...view, steps: [] }, new Set()),
      selection: view.selection,
      slot: null,
      run: NO_RUN,
      load: null,
      popup: null,
      minimap: null,
      notice: null,
      saving: "no",
    }));
    window.addEventListener("beforeunload", this.holdPage);
    this.receive(view);
  }

  get state(): State {
    return this.store.getState();
  }

  set(change: Partial<State>) {
    this.store.setState(change);
  }

  receive(view: View) {
    const before = this.state;
    const { refusal, copied } = view.receipt;
    const settled = this.outbox.acknowledge(view.receipt);
    const next: Partial<State> = { view };
    if (refusal && settled(refusal.number)) next.notice = { text: refusal.text };
    if (copied && settled(copied.number)) remember(copied.text);

    const waiting = this.outbox.pending.length > 0;
    if (!waiting && JSON.stringify(view.selection) !== JSON.stringify(before.selection))
      next.selection = view.selection;
    const drawn = JSON.stringify([view.steps, view.readOnly]);
    if (drawn !== this.drawn) Object.assign(next, draw(view, before.folded), { slot: null });
    this.drawn = drawn;

    if (view.eventsUrl !== before.view.eventsUrl) {
      this.stopFollowing();
      next.run = NO_RUN;
      if (view.eventsUrl) this.stopFollowing = follow(view.eventsUrl, (run) => this.set({ run }));
    }
    if (!view.eventsUrl) next.run = view.events.length ? advance(NO_RUN, view.events) : NO_RUN;
    if (!waiting) next.saving = "no";
    this.set(next);
    if (next.selection) this.unfoldAround(next.selection);
    this.watch();
  }

  send(gesture: Gesture) {
    this.outbox.send(gesture);
    if (this.state.saving === "no") this.set({ saving: "yes" });
    this.watch();
  }

  select(steps: string[], branch: number | null = null) {
    const selection = { steps, branch };
    const unchanged = JSON.stringify(selection) === JSON.stringify(this.state.selection);
    this.unfoldAround(selection);
    this.set({ selection, slot: null });
    if (!unchanged || this.outbox.pending.length > 0) this.send({ do: "select", ...selection });
  }

  /** Where a new step goes when no place is pointed at. */
  here(): Where {
    const piece = cursor(this.state);
    return piece?.type === "slot" ? piece.target : "after";
  }

  paste(where: Where) {
    // A copy still on its way is newer than the stored one. Given no text, Python pastes what it copied last.
    const copying = this.outbox.pending.some((gesture) => gesture.do === "copy" || gesture.do === "cut");
    this.send({ do: "paste", text: copying ? null : localStorage.getItem(CLIPBOARD), where });
  }

  fold(keys: string[], shut: boolean) {
    const folded = new Set(this.state.folded);
    for (const key of keys) folded[shut ? "add" : "delete"](key);
    this.set(draw(this.state.view, folded));
    const { selection, places } = this.state;
    const hiding = selection.steps.flatMap((key) => places.get(key)?.within.find((outer) => folded.has(outer)) ?? []);
    if (shut && hiding.length > 0) this.select([...new Set(hiding)]);
    else if (shut && selection.branch !== null) this.select(selection.steps);
  }

  close() {
    this.stopFollowing();
    clearTimeout(this.timer);
    window.removeEventListener("beforeunload", this.holdPage);
  }

  private unfoldAround({ steps, branch }: Selection) {
    const { places, folded } = this.state;
    const around = steps.flatMap((key) => [...(places.get(key)?.within ?? []), ...(branch === null ? [] : [key])]);
    if (around.some((key) => folded.has(key))) this.fold(around, false);
  }

  private watch() {
    clearTimeout(this.timer);
    if (this.outbox.pending.length === 0) return;
    this.timer = window.setTimeout(() => {
      this.set({ saving: "stalled" });
      this.outbox.resend();
      this.watch();
    }, RESEND_MS);
  }

  private readonly holdPage = (event: Event) => {
    if (this.outbox.pending.some((gesture) => gesture.do !== "select")) event.preventDefault();
  };
}

function draw(view: View, folded: ReadonlySet<string>) {
  return { folded, places: placesOf(view.steps), drawing: layOut(view.steps, view.room, folded, view.readOnly) };
}

/** Keep copied steps for this browser's other tabs. */
function remember(text: string) {
  try {
    localStorage.setItem(CLIPBOARD, text);
  } catch {
    localStorage.removeItem(CLIPBOARD); // Too large to share; this tab still pastes Python's copy.
  }
}

/** The piece that the keyboard is on. */
export function cursor({ selection, slot, drawing }: State): Piece | undefined {
  const key = selection.steps.at(-1);
  const id = key === undefined ? slot : selection.branch === null ? cardId(key) : labelId(key, selection.branch);
  return drawing.pieces.find((piece) => piece.id === id);
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

export function useCanvas<T>(pick: (state: State) => T): T {
  return useStore(useSession().store, pick);
}
