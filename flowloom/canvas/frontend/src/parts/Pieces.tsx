/** What is drawn around the cards: frames, branch labels, slots and the two ends. */
import type { MouseEvent } from "react";
import type { Piece, Zone } from "../drawing";
import { useCanvas, useSession } from "../session";
import { changesNothing, offers } from "../zones";
import { isLifted } from "./Card";
import { Icon } from "./Icon";

type Props<T> = { piece: Extract<Piece, { type: T }> };

function useLit(zone: Zone) {
  return useCanvas(({ load }) => (load ? offers(zone, load) && !changesNothing(zone, load) : undefined));
}

export function Frame({ piece }: Props<"frame">) {
  const selected = useCanvas(({ selection }) => selection.steps.includes(piece.step.key));
  const lifted = useCanvas((state) => isLifted(state, piece.within));
  return <div className="frame" data-selected={selected || undefined} data-lifted={lifted || undefined} />;
}

export function Label({ piece: { step, branch, index, within } }: Props<"label">) {
  const session = useSession();
  const selected = useCanvas(({ selection }) => selection.branch === index && selection.steps[0] === step.key);
  const lifted = useCanvas((state) => isLifted(state, within));
  const picked = useCanvas(({ run }) => {
    const router = run.steps.get(step.key);
    return router?.status === "skipped" ? undefined : router?.route?.picked.includes(branch.name);
  });
  return (
    <button
      type="button"
      className="label nopan nokey"
      tabIndex={-1}
      aria-pressed={selected}
      title={[branch.name, branch.about].filter(Boolean).join("\n")}
      data-group={step.key}
      data-branch={branch.name}
      data-picked={picked}
      data-otherwise={branch.otherwise || undefined}
      data-selected={selected || undefined}
      data-lifted={lifted || undefined}
      onClick={() => session.select([step.key], index)}
    >
      <span className="head">
        {picked && <Icon name="check" />}
        <span className="name">{branch.name || "(no name)"}</span>
      </span>
      {step.routed && <span className="line">{branch.about}</span>}
    </button>
  );
}

export function Slot({ piece: { id, zone, target, empty, within } }: Props<"slot">) {
  const session = useSession();
  const lit = useLit(zone);
  const current = useCanvas(({ slot, popup }) => slot === id || (popup?.type === "add" && popup.where === target));
  const first = empty && within.length === 0;
  const pick = (event: MouseEvent) => {
    const at = first ? undefined : event.currentTarget.getBoundingClientRect();
    session.set({ popup: { type: "add", where: target, at } });
  };
  return (
    <button
      type="button"
      className={`slot nopan nokey ${first ? "first" : empty ? "empty" : "dot"}`}
      tabIndex={-1}
      aria-label={empty ? undefined : "Add a step here"}
      title={first ? undefined : "Add a step here"}
      data-slot={id}
      data-lit={lit}
      data-selected={current || undefined}
      onClick={pick}
    >
      <Icon name="add" />
      {empty && <span className="invitation">{empty}</span>}
      {first && (
        <span className="help">
          Take one from the list on the left, or click here.
          <br />
          Steps connect by themselves, from the message to the answer.
        </span>
      )}
    </button>
  );
}

export function More({ piece: { id, zone, step, width } }: Props<"more">) {
  const session = useSession();
  return (
    <button
      type="button"
      className="slot more nopan nokey"
      tabIndex={-1}
      aria-label={`Add a branch to ${step.name}`}
      title="Add a branch"
      data-slot={id}
      data-lit={useLit(zone)}
      onClick={() => session.send({ do: "add_branch", step: step.key })}
    >
      <Icon name="add" />
      {width > 40 && "Branch"}
    </button>
  );
}

export function Pill({ piece: { icon, text, end, within } }: Props<"pill">) {
  const reached = useCanvas(({ run }) => (end === "start" ? run.steps.size > 0 : end && run.ended === "done"));
  const lifted = useCanvas((state) => isLifted(state, within));
  return (
    <div
      className="pill"
      title={text}
      data-end={end}
      data-reached={reached || undefined}
      data-lifted={lifted || undefined}
    >
      <Icon name={icon} />
      <span className="name">{text}</span>
    </div>
  );
}
