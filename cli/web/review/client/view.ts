// The open transcript, for everything that shows a part of it.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Reference } from "../../../../engine/session/model/entry.ts";
import type { Query } from "../../client/api.ts";

export interface Place {
  log: string;
  transcript: number;
}

export interface View {
  log: string;
  revision: string;
  /** The address of a question about this transcript, at this revision. */
  at(route: string, query?: Query): string;
  jump(to: Reference): void;
}

export const ViewContext = createContext<View | undefined>(undefined);

export function useView(): View {
  return useContext(ViewContext)!;
}
