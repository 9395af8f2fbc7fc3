/** A step's card, which is also the head of a group or loop. */
import type { MouseEvent } from "react";
import { beginDrag } from "../drag";
import type { Piece } from "../drawing";
import { usage } from "../run";
import { type State, useCanvas } from "../session";
import { useStage } from "../stage";
import { children, isBlock, placesOf } from "../tree";
import type { Status, Step, StepRun } from "../types";
import type { Load } from "../zones";
import { Icon } from "./Icon";

const STATUS: Record<Status, [icon: string, word: string]> = {
  running: ["progress_activity", "Running"],
  done: ["check_circle", "Done"],
  skipped: ["do_not_disturb_on", "Skipped"],
  failed: ["error", "Failed"],
  waiting: ["pause_circle", "Waiting for you"],
  rejected: ["cancel", "Rejected"],
  stopped: ["stop_circle", "Stopped"],
};

export function isLifted({ load }: State, keys: string[]): boolean {
  return Boolean(load?.steps?.some((key) => keys.includes(key)));
}

function loadOf({ selection, places }: State, step: Step): Load {
  const steps = selection.steps.includes(step.key) ? selection.steps : [step.key];
  const levels = Math.max(...steps.map((key) => places.get(key)?.step.levels ?? 1));
  return { ...step, title: steps.length > 1 ? `${steps.length} steps` : step.name, steps, levels };
}

/** The card's second line: what matters most right now. */
function lineOf(step: Step, problems: string[], run: StepRun | undefined): string {
  if (problems[0]) return problems[0];
  if (run?.status === "failed" && run.error) return run.error;
  if (run?.status === "running" && run.progress) return run.progress;
  if (run?.route && run.status !== "skipped") return `Picked ${run.route.picked.join(", ") || "nothing"}`;
  return step.summary;
}

export function Card({ piece }: { piece: Extract<Piece, { type: "card" }> }) {
  const stage = useStage();
  const { session } = stage;
  const { step, folded } = piece;
  const selected = useCanvas(({ selection }) => selection.steps.includes(step.key));
  const lifted = useCanvas((state) => isLifted(state, [...piece.within, step.key]));
  const sides = useCanvas(({ load }) => load !== null && load.levels < step.room);
  const takes = useCanvas(({ load }) => Boolean(load?.entry?.router && step.branches && !folded));
  const run = useCanvas((state) => state.run.steps.get(step.key));

  const hidden = folded ? [...placesOf(children(step)).values()].map((place) => place.step) : [];
  const problems = [
    ...(step.problems ?? []),
    ...hidden.flatMap((inner) => inner.problems?.map((text) => `${inner.name}: ${text}`) ?? []),
  ];
  const line = lineOf(step, problems, run);
  const status = run && STATUS[run.status];
  const tip = [`${step.name} · ${step.title}`, ...new Set([step.summary, line, ...problems]), step.note];
  const spent = run && usage(run);
  const why = run?.status !== "skipped" && run?.route?.why;

  function choose(event: MouseEvent) {
    const others = session.state.selection.steps.filter((key) => key !== step.key);
    if (event.shiftKey || event.ctrlKey || event.metaKey) session.select(selected ? others : [...others, step.key]);
    else session.select([step.key]);
  }

  return (
    <div
      className="card nopan nokey"
      data-step={step.key}
      data-kind={step.kind}
      data-status={run?.status}
      data-mark={step.mark}
      data-problem={problems.length > 0 || undefined}
      data-selected={selected || undefined}
      data-lifted={lifted || undefined}
      data-sides={(sides && !lifted) || undefined}
      data-takes={takes || undefined}
      data-folded={folded || undefined}
      data-block={isBlock(step) || undefined}
    >
      <button
        type="button"
        className="face"
        tabIndex={-1}
        aria-pressed={selected}
        title={tip.filter(Boolean).join("\n")}
        onClick={choose}
        onPointerDown={(event) => beginDrag(stage, event, () => loadOf(session.state, step))}
      >
        <span className="head">
          <Icon name={step.icon} className="tinted" />
          <span className="name">{step.name}</span>
          {problems.length > 0 && <Badge icon="warning" word="Has a problem" className="bad" />}
          {status && <Badge icon={status[0]} word={status[1]} className="status" />}
        </span>
        <span className="line">{line}</span>
        {step.note && (
          <span className="note">
            <span>{step.note}</span>
          </span>
        )}
      </button>
      {isBlock(step) && (
        <button
          type="button"
          className="fold"
          tabIndex={-1}
          aria-expanded={!folded}
          aria-label={`${folded ? "Unfold" : "Fold"} ${step.name}`}
          title={folded ? `Unfold ${hidden.length} ${hidden.length === 1 ? "step" : "steps"}` : "Fold"}
          onClick={() => session.fold([step.key], !folded)}
        >
          <Icon name={folded ? "unfold_more" : "unfold_less"} />
        </button>
      )}
      {step.mark && <span className="tag mark">{step.mark}</span>}
      {spent && <span className="tag usage">{spent}</span>}
      {why && !folded && (
        <span className="why" title={why} style={{ maxWidth: Math.max(150, (piece.span - piece.width) / 2 - 12) }}>
          <span>{why}</span>
        </span>
      )}
    </div>
  );
}

function Badge({ icon, word, className }: { icon: string; word: string; className: string }) {
  return (
    <span role="img" aria-label={word} title={word} className={`badge ${className}`}>
      <Icon name={icon} />
    </span>
  );
}
