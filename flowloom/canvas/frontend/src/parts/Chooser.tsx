/** A list to search and choose from, by mouse or keyboard. */
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { search } from "../tree";
import { Icon } from "./Icon";

export interface Choice {
  key: string;
  title: string;
  about: string;
  icon: string;
  kind: string;
  keywords?: string;
  choose: () => void;
}

const MOST = 60;

export function Chooser({ prompt, choices, close }: { prompt: string; choices: Choice[]; close: () => void }) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const matches = search(choices, query, (choice) => [choice.title, `${choice.keywords ?? ""} ${choice.about}`]);
  const found = matches.slice(0, MOST);

  useEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);

  function take(choice: Choice | undefined) {
    if (!choice) return;
    close();
    choice.choose();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found.length > 0) setActive((active + step + found.length) % found.length);
    if (event.key === "Enter") take(found[active]);
    if (step || event.key === "Enter") event.preventDefault();
  }

  return (
    <>
      <label className="search">
        <Icon name="search" />
        <input
          role="combobox"
          aria-label={prompt}
          aria-expanded={found.length > 0}
          aria-controls={id}
          aria-activedescendant={found[active] && `${id}-${active}`}
          placeholder={prompt}
          value={query}
          onChange={(event) => {
            setQuery(event.target.value);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
        />
      </label>
      <div className="choices" role="listbox" aria-label={prompt} id={id} ref={list} hidden={found.length === 0}>
        {found.map((choice, index) => (
          <button
            type="button"
            role="option"
            className="choice"
            key={choice.key}
            id={`${id}-${index}`}
            tabIndex={-1}
            aria-selected={index === active}
            data-choice={choice.key}
            data-kind={choice.kind}
            onPointerMove={() => setActive(index)}
            onClick={() => take(choice)}
          >
            <Icon name={choice.icon} className="tinted" />
            <span>
              <span className="name">{choice.title}</span>
              <span className="about">{choice.about}</span>
            </span>
          </button>
        ))}
      </div>
      {found.length === 0 && (
        <p className="nothing">{query ? "Nothing matches. Try another word." : "There are none."}</p>
      )}
      {matches.length > MOST && <p className="nothing">Type to search {matches.length - MOST} more.</p>}
    </>
  );
}
