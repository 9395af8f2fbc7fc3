/** The small windows over the board: add, wrap, find, problems and the list of shortcuts. */
import { type CSSProperties, useLayoutEffect, useRef } from "react";
import { ACTIONS, spelled } from "../actions";
import { centring } from "../camera";
import { cursor, type Popup, useCanvas } from "../session";
import { focusBoard, type Stage, useStage } from "../stage";
import { type Choice, Chooser } from "./Chooser";
import { Icon } from "./Icon";

const TITLES = {
  add: "Add a step",
  wrap: "Wrap in",
  find: "Find a step",
  problems: "Problems",
  keys: "Keyboard shortcuts",
};
const [WIDTH, HEIGHT] = [320, 380];

function choicesFor(popup: Popup, { session, flow, board }: Stage): Choice[] {
  const { view, places } = session.state;
  const steps = [...places.values()].map((place) => place.step);
  const show = (key: string) => () => {
    session.select([key]);
    const piece = cursor(session.state);
    if (piece) flow.setViewport(centring(piece, flow.getViewport(), board().getBoundingClientRect()));
  };
  if (popup.type === "add") {
    const { where } = popup;
    const paste = { key: "paste", title: "Paste", about: "The steps that you copied last", icon: "content_paste" };
    return [
      ...view.palette.map((entry) => ({
        ...entry,
        choose: () => session.send({ do: "add", entry: entry.key, where }),
      })),
      { ...paste, kind: "unknown", choose: () => session.paste(where) },
    ];
  }
  if (popup.type === "wrap") {
    const blocks = view.palette.filter((entry) => entry.wraps);
    return blocks.map((entry) => ({ ...entry, choose: () => session.send({ do: "wrap", entry: entry.key }) }));
  }
  if (popup.type === "find") {
    return steps.map((step) => {
      const keywords = [step.title, step.note, ...(step.branches ?? []).map((branch) => branch.name)].join(" ");
      return { ...step, title: step.name, about: step.summary, keywords, choose: show(step.key) };
    });
  }
  const problems = [
    ...view.problems.map((about) => ({ title: "This flow", about, choose: () => session.select([]) })),
    ...steps.flatMap((step) =>
      (step.problems ?? []).map((about) => ({ title: step.name, about, choose: show(step.key) })),
    ),
  ];
  return problems.map((problem, index) => ({ ...problem, key: `${index}`, icon: "warning", kind: "bad" }));
}

/** Next to what was clicked, or else at the top of the board. */
function placing(popup: Popup, board: HTMLElement): CSSProperties {
  if (popup.type === "keys") return {};
  const whole = (board.closest(".flowloom") as HTMLElement).getBoundingClientRect();
  const area = board.getBoundingClientRect();
  const at = popup.type === "add" ? popup.at : undefined;
  const [x, y] = at ? [at.right + 8, at.top - 8] : [area.left + (area.width - WIDTH) / 2, area.top + 12];
  const within = (value: number, most: number) => Math.max(8, Math.min(value, most - 8));
  return {
    left: within(x - whole.left, whole.width - WIDTH),
    top: within(y - whole.top, whole.height - HEIGHT),
    width: WIDTH,
    maxHeight: Math.min(HEIGHT, whole.height - 16),
  };
}

export function Popups() {
  const stage = useStage();
  const popup = useCanvas((state) => state.popup);
  const window = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (popup) window.current?.querySelector<HTMLElement>("input, button")?.focus({ preventScroll: true });
  }, [popup]);
  if (!popup) return null;

  function close() {
    stage.session.set({ popup: null });
    focusBoard(stage);
  }

  return (
    <>
      <div className="backdrop" onPointerDown={close} />
      <div
        ref={window}
        className={`popup ${popup.type}-popup`}
        role="dialog"
        tabIndex={-1}
        aria-label={TITLES[popup.type]}
        style={placing(popup, stage.board())}
        onKeyDown={(event) => {
          if (event.key !== "Escape" && event.key !== "Tab") return;
          event.preventDefault();
          close();
        }}
      >
        {popup.type === "keys" ? (
          <Shortcuts close={close} />
        ) : (
          <Chooser prompt={TITLES[popup.type]} choices={choicesFor(popup, stage)} close={close} />
        )}
      </div>
    </>
  );
}

function Shortcuts({ close }: { close: () => void }) {
  const readOnly = useCanvas((state) => state.view.readOnly);
  const actions = Object.values(ACTIONS).filter((action) => !(readOnly && action.edits));
  return (
    <>
      <div className="title">
        {TITLES.keys}
        <button type="button" className="tool" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
      </div>
      <dl>
        {actions.map(({ title, keys }) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd>
              <kbd>{spelled(keys[0] ?? "")}</kbd>
            </dd>
          </div>
        ))}
      </dl>
      <p className="nothing">
        With the mouse: Shift-click or Shift-drag selects several steps. {spelled("Mod")} and the wheel zoom.
      </p>
    </>
  );
}
