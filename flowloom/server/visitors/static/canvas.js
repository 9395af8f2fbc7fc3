/** Shows the editor's canvas read-only, standing in for the Streamlit component around it. */
import render from "./canvas-bundle.js";

const ON_PHONES = "@media (max-width: 600px) { .toolbar.toolbar { display: none } }";

/** Returns a function that takes a run's events so far. */
export async function mount(host, base) {
  const parentElement = host.attachShadow({ mode: "open" });
  let view = {
    ...(await (await fetch(`${base}/canvas`)).json()),
    readOnly: true,
    palette: [],
    selection: { steps: [], branch: null },
    events: [],
    eventsUrl: null,
    receipt: { inbox: "visitor", sender: "", handled: 0, refusal: null, copied: null },
  };

  function draw(change) {
    view = { ...view, ...change };
    render({ parentElement, data: new TextEncoder().encode(JSON.stringify(view)), setStateValue });
  }

  function setStateValue(_, { sender, gestures }) {
    const { steps, branch } = gestures.findLast((gesture) => gesture.do === "select") ?? view.selection;
    const receipt = { ...view.receipt, sender, handled: gestures.at(-1)?.number ?? 0 };
    queueMicrotask(() => draw({ selection: { steps, branch }, receipt }));
  }

  draw({});
  parentElement.append(Object.assign(document.createElement("style"), { textContent: ON_PHONES }));
  return (events) => draw({ events });
}
