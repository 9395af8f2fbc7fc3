/** The whole component: palette, toolbar and board, and the keys that work anywhere in it. */
import { useReactFlow } from "@xyflow/react";
import { type KeyboardEvent, useEffect, useMemo, useRef } from "react";
import { actionFor } from "../actions";
import { useCanvas, useSession } from "../session";
import { focusBoard, type Stage, StageContext } from "../stage";
import type { Direction } from "../types";
import { Board } from "./Board";
import { Icon } from "./Icon";
import { Palette } from "./Palette";
import { Popups } from "./Popups";
import { Toolbar } from "./Toolbar";

export function App() {
  const session = useSession();
  const flow = useReactFlow();
  const board = useRef<HTMLDivElement>(null);
  const stage = useMemo<Stage>(() => ({ session, flow, board: () => board.current as HTMLElement }), [session, flow]);
  const readOnly = useCanvas((state) => state.view.readOnly);
  const height = useCanvas((state) => state.view.height);
  const saving = useCanvas((state) => state.saving);

  function onKeyDown(event: KeyboardEvent) {
    // Streamlit has one-letter shortcuts of its own. React Flow listens for the modifier keys.
    if (!["Shift", "Control", "Meta"].includes(event.key)) event.stopPropagation();
    const target = event.target as HTMLElement;
    if (target.closest("input, .popup") || session.state.load) return;
    if (target.closest("button") && (event.key === "Enter" || event.key === " ")) return;
    const action = actionFor(event);
    if (!action || (action.edits && readOnly)) return;
    event.preventDefault();
    focusBoard(stage);
    action.run(stage, event.key.replace("Arrow", "").toLowerCase() as Direction);
  }

  return (
    <StageContext value={stage}>
      <section
        className="flowloom"
        aria-label={readOnly ? "Flow" : "Flow editor"}
        data-saving={saving}
        style={height ? { height } : undefined}
        onKeyDown={onKeyDown}
      >
        {!readOnly && <Palette />}
        <div className="main">
          <Toolbar />
          <Board ref={board} />
          <Notice />
        </div>
        <Popups />
        <Ghost />
      </section>
    </StageContext>
  );
}

function Notice() {
  const session = useSession();
  const notice = useCanvas((state) => state.notice);
  const stalled = useCanvas((state) => state.saving === "stalled" && !state.view.readOnly);
  useEffect(() => {
    if (!notice) return;
    const timer = setTimeout(() => session.set({ notice: null }), 7000);
    return () => clearTimeout(timer);
  }, [notice, session]);
  const text = stalled ? "Waiting for Flowloom. Keep this page open, and your edits will be saved." : notice?.text;
  return (
    <div role="alert">
      {text && (
        <div className="notice">
          <Icon name={stalled ? "cloud_off" : "info"} />
          {text}
        </div>
      )}
    </div>
  );
}

/** What follows the pointer. drag.ts moves it and writes the hint. */
function Ghost() {
  const load = useCanvas((state) => state.load);
  return (
    <>
      {load && <div className="shield" />}
      <div className="ghost" hidden={!load} data-kind={load?.kind}>
        <div className="ghost-card">
          <Icon name={load?.icon ?? ""} className="tinted" />
          {load?.title}
        </div>
        <div className="ghost-hint" />
      </div>
    </>
  );
}
