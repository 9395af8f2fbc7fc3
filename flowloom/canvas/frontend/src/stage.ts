/** What actions and drags work on: the session, React Flow's viewport and the board's element. */
import type { ReactFlowInstance } from "@xyflow/react";
import { createContext, useContext } from "react";
import type { Session } from "./session";

export interface Stage {
  session: Session;
  flow: ReactFlowInstance;
  board: () => HTMLElement;
}

export const StageContext = createContext<Stage | null>(null);

export function useStage(): Stage {
  return useContext(StageContext) as Stage;
}

export function focusBoard(stage: Stage) {
  stage.board().focus({ preventScroll: true });
}
