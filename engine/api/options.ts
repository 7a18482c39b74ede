import type { Define } from "../define/define.ts";
import type { Settings } from "../define/settings.ts";
import type { Excerpt } from "../report/excerpt/types.ts";
import type { WorldMap } from "../report/world_map.ts";

export interface Options extends Settings {
  /** Receives the define, with its paths absolute, before anything runs. */
  onDefine?(define: Define): void;
  /** Receives each of the report's warnings as it arises, so that none is lost to an abort. */
  onWarning?(warning: string): void;
  /** Receives the state of every file in every world, once they are judged. */
  onWorlds?(map: WorldMap): void;
  /** @internal Receives the part of that which the HTML page draws. Unlike the whole, it has a bound. */
  onExcerpt?(excerpt: Excerpt): void;
}
