/** The row of buttons above the board. */
import { ACTIONS, type ActionName, spelled } from "../actions";
import { type State, useCanvas } from "../session";
import { focusBoard, useStage } from "../stage";
import { Icon } from "./Icon";

const EDITING: ActionName[][] = [
  ["undo", "redo"],
  ["cut", "copy", "paste", "duplicate"],
  ["wrap", "unwrap", "delete"],
];
const LOOKING: ActionName[] = ["find", "minimap", "picture", "keys"];

function problemCount({ view, places }: State): number {
  let count = view.problems.length;
  for (const { step } of places.values()) count += step.problems?.length ?? 0;
  return count;
}

export function Toolbar() {
  const stage = useStage();
  const readOnly = useCanvas((state) => state.view.readOnly);
  const problems = useCanvas((state) => (state.places.size > 0 ? problemCount(state) : 0));
  return (
    <div className="toolbar" data-floating={readOnly || undefined}>
      {!readOnly &&
        EDITING.map((names) => (
          <div className="tools" key={names[0]}>
            {names.map((name) => (
              <ActionButton key={name} name={name} />
            ))}
          </div>
        ))}
      <div className="tools last">
        {problems > 0 && (
          <button type="button" className="problems" onClick={() => ACTIONS.problems.run(stage, "down")}>
            <Icon name="warning" />
            {problems === 1 ? "1 problem" : `${problems} problems`}
          </button>
        )}
        {LOOKING.map((name) => (
          <ActionButton key={name} name={name} />
        ))}
      </div>
    </div>
  );
}

export function ActionButton({ name }: { name: ActionName }) {
  const stage = useStage();
  const { title, icon = "", keys, ready, run } = ACTIONS[name];
  const enabled = useCanvas((state) => ready?.(state) ?? true);
  return (
    <button
      type="button"
      className="tool"
      aria-label={title}
      title={`${title} (${spelled(keys[0] ?? "")})`}
      disabled={!enabled}
      onClick={() => {
        focusBoard(stage);
        run(stage, "down");
      }}
    >
      <Icon name={icon} />
    </button>
  );
}
