/** The entry point that Streamlit calls, again each time the data or the theme changes. */
import { ReactFlowProvider } from "@xyflow/react";
import { createRoot } from "react-dom/client";
import type { Parcel } from "./outbox";
import { App } from "./parts/App";
import { Session, SessionContext } from "./session";
import type { View } from "./types";

declare const STYLES: string;

interface Component {
  data: Uint8Array;
  parentElement: ShadowRoot;
  setStateValue: (name: string, value: unknown) => void;
}

const mounted = new WeakMap<ShadowRoot, { component: Component; session: Session; unmount: () => void }>();

export default function render(component: Component): () => void {
  const { data, parentElement } = component;
  const view: View = JSON.parse(new TextDecoder().decode(data));
  const known = mounted.get(parentElement);
  if (known) {
    known.component = component;
    known.session.receive(view);
    return known.unmount;
  }

  const post = (parcel: Parcel) => mounted.get(parentElement)?.component.setStateValue("parcel", parcel);
  const session = new Session(view, post);
  const style = Object.assign(document.createElement("style"), { textContent: STYLES });
  const host = document.createElement("div");
  parentElement.append(style, host);
  const root = createRoot(host);
  root.render(
    <SessionContext value={session}>
      <ReactFlowProvider>
        <App />
      </ReactFlowProvider>
    </SessionContext>,
  );
  const unmount = () => {
    mounted.delete(parentElement);
    session.close();
    root.unmount();
    style.remove();
    host.remove();
  };
  mounted.set(parentElement, { component, session, unmount });
  return unmount;
}
