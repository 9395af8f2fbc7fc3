/** The searchable list of steps to drag. A click adds one after the selected step. */
import { type KeyboardEvent, useState } from "react";
import { beginDrag } from "../drag";
import { useCanvas } from "../session";
import { focusBoard, useStage } from "../stage";
import { search } from "../tree";
import type { Entry } from "../types";
import { Icon } from "./Icon";

export function Palette() {
  const stage = useStage();
  const palette = useCanvas((state) => state.view.palette);
  const [query, setQuery] = useState("");
  const found = search(palette, query, (entry) => [entry.title, `${entry.keywords} ${entry.about}`]);

  function add(entry: Entry) {
    stage.session.send({ do: "add", entry: entry.key, where: stage.session.here() });
    focusBoard(stage);
  }

  function onSearchKey(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter" && query.trim() && found[0]) add(found[0]);
    if (event.key === "Enter" || event.key === "Escape") setQuery("");
    if (event.key === "ArrowDown") focusEntry(event, 0);
  }

  function focusEntry(event: KeyboardEvent, index: number) {
    event.preventDefault();
    event.stopPropagation();
    event.currentTarget.closest(".palette")?.querySelectorAll<HTMLElement>(".entry")[index]?.focus();
  }

  return (
    <div className="palette">
      <label className="search">
        <Icon name="search" />
        <input
          type="search"
          placeholder="Search steps"
          aria-label="Search steps"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={onSearchKey}
        />
      </label>
      <div className="entries">
        {found.map((entry, index) => (
          <div key={entry.key}>
            {!query.trim() && entry.section !== found[index - 1]?.section && (
              <div className="section">{entry.section}</div>
            )}
            <button
              type="button"
              className="entry"
              data-entry={entry.key}
              data-kind={entry.kind}
              title={entry.about}
              tabIndex={index === 0 ? 0 : -1}
              onPointerDown={(event) => beginDrag(stage, event, () => ({ ...entry, entry }))}
              onClick={() => add(entry)}
              onKeyDown={(event) => {
                if (event.key === "ArrowDown") focusEntry(event, index + 1);
                if (event.key === "ArrowUp") focusEntry(event, index - 1);
              }}
            >
              <Icon name={entry.icon} className="tinted" />
              <span className="name">{entry.title}</span>
              <Icon name="drag_indicator" className="grip" />
            </button>
          </div>
        ))}
        {found.length === 0 && <p className="nothing">No step matches. Try another word.</p>}
      </div>
    </div>
  );
}
