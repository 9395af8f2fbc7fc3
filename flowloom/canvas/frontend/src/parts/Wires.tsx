/** All the wires as two paths: every one, and over them those that the run has travelled. */
import { useMemo } from "react";
import { pathOf } from "../drawing";
import { travelled } from "../run";
import { useCanvas } from "../session";

export function Wires() {
  const wires = useCanvas((state) => state.drawing.wires);
  const run = useCanvas((state) => state.run);
  const paths = useMemo(() => wires.map(pathOf), [wires]);
  const taken = paths.filter((_, index) => travelled(run, wires[index]?.passage ?? null));
  return (
    <>
      <svg className="wires" aria-hidden="true">
        <path d={paths.join("")} />
        <path d={taken.join("")} className="taken" />
      </svg>
      {wires.map(
        ({ caption }) =>
          caption && (
            <span key={`${caption.at}`} className="caption" style={{ left: caption.at[0], top: caption.at[1] }}>
              {caption.text}
            </span>
          ),
      )}
    </>
  );
}
