/** The state of a run, as its events tell it. */
import type { RunEvent, StepRun } from "./types";

export interface Run {
  steps: ReadonlyMap<string, StepRun>;
  ended: string | null;
}

export const NO_RUN: Run = { steps: new Map(), ended: null };

export function advance(run: Run, events: RunEvent[]): Run {
  const steps = new Map(run.steps);
  let ended = run.ended;
  for (const event of events) {
    if (event.type === "step") {
      steps.set(event.step, { ...event, route: event.route ?? steps.get(event.step)?.route });
    } else if (event.type === "end") {
      ended = event.status;
      const status = ended === "waiting" ? "waiting" : "stopped";
      for (const [key, step] of steps) if (step.status === "running") steps.set(key, { ...step, status });
    }
  }
  return { steps, ended };
}

/** Follow a run's stream until it ends. Returns a function that stops following. */
export function follow(url: string, show: (run: Run) => void): () => void {
  const source = new EventSource(url);
  let run = NO_RUN;
  // Every connection replays from the start.
  source.onopen = () => {
    run = NO_RUN;
  };
  source.onmessage = (message) => {
    run = advance(run, JSON.parse(message.data));
    if (run.ended) source.close();
    show(run);
  };
  return () => source.close();
}

/** What must have happened for a wire to count as travelled. */
export interface Passage {
  step: string;
  finished: boolean;
  /** A branch of the router `step`, which must have been picked. */
  picked?: string;
}

export function travelled(run: Run, passage: Passage | null): boolean {
  if (!passage) return run.steps.size > 0;
  const step = run.steps.get(passage.step);
  if (!step || step.status === "skipped") return false;
  if (passage.picked !== undefined && !step.route?.picked.includes(passage.picked)) return false;
  return !passage.finished || step.status === "done";
}

export function usage({ seconds, tokens }: StepRun): string {
  const parts = [];
  if (typeof seconds === "number") parts.push(duration(seconds));
  if (tokens) parts.push(`${tokens.toLocaleString("en")} ${tokens === 1 ? "token" : "tokens"}`);
  return parts.join(" · ");
}

function duration(seconds: number): string {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}
