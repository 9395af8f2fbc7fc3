/** What Python sends to be drawn, and the gestures that go back. The other side is ../../view.py and gestures.py. */

export type BranchRef = string | number;

export interface Branch {
  ref: BranchRef;
  name: string;
  about: string;
  otherwise: boolean;
  steps: Step[];
}

export interface Step {
  key: string;
  name: string;
  title: string;
  icon: string;
  kind: string;
  summary: string;
  /** The levels of nesting that it needs, and those left at its place. */
  levels: number;
  room: number;
  note?: string;
  problems?: string[];
  mark?: "added" | "removed" | "changed" | "moved";
  branches?: Branch[];
  routed?: boolean;
  steps?: Step[];
  between?: Step[];
  /** What closes a loop: its stopping rule, or that it collects results. */
  closing?: string;
}

export interface Entry {
  key: string;
  title: string;
  icon: string;
  kind: string;
  section: string;
  about: string;
  keywords: string;
  levels: number;
  /** It can be dropped on a group. */
  router: boolean;
  /** Steps can be wrapped in it. */
  wraps: boolean;
}

export interface Selection {
  steps: string[];
  branch: number | null;
}

export type Status = "running" | "done" | "skipped" | "failed" | "waiting" | "rejected" | "stopped";

export interface StepRun {
  status: Status;
  seconds?: number;
  tokens?: number;
  error?: string;
  progress?: string;
  route?: { picked: string[]; why?: string };
}

export type RunEvent = ({ type: "step"; step: string } & StepRun) | { type: "end"; status: string };

export interface Receipt {
  /** Changes when the server has forgotten this page, as after a restart. */
  inbox: string;
  sender: string;
  /** The number of the last gesture that was handled. */
  handled: number;
  refusal: { number: number; text: string } | null;
  copied: { number: number; text: string } | null;
}

export interface View {
  name: string;
  steps: Step[];
  room: number;
  /** Those that belong to no step. */
  problems: string[];
  palette: Entry[];
  selection: Selection;
  readOnly: boolean;
  canUndo: boolean;
  canRedo: boolean;
  height: number | string | null;
  eventsUrl: string | null;
  events: RunEvent[];
  receipt: Receipt;
}

export type Target =
  | { at: "before" | "after" | "left" | "right" | "branch"; step: string }
  | { at: "end"; step?: string; chain?: "steps" | "between"; branch?: BranchRef };

/** A place, or where to go from whatever is selected by the time the gesture is handled. */
export type Where = Target | "after" | "before" | "right";

export type Direction = "up" | "down" | "left" | "right";

export type Gesture =
  | ({ do: "select" } & Selection)
  | { do: "add"; entry: string; where: Where }
  | { do: "move"; steps: string[]; to: Target }
  | { do: "give_router"; entry: string; step: string }
  | { do: "add_branch"; step?: string }
  | { do: "paste"; text: string | null; where: Where }
  | { do: "wrap"; entry: string }
  | { do: "nudge"; direction: Direction }
  | { do: "delete" | "duplicate" | "copy" | "cut" | "unwrap" | "undo" | "redo" };
