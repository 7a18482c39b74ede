// The page's script is the source text of the functions in browser/, so it needs no build step and no file at run time.
// A minifier renames a function and its callers alike. In return, those modules hold only exported function
// declarations, import each other's under their own names, and take nothing but types from elsewhere.
import * as cells from "./browser/cells.ts";
import * as detail from "./browser/detail.ts";
import * as dom from "./browser/dom.ts";
import * as grid from "./browser/grid.ts";
import * as main from "./browser/main.ts";
import * as names from "./browser/names.ts";
import * as navigation from "./browser/navigation.ts";
import * as overview from "./browser/overview.ts";

export function browserScript(): string {
  const functions = [cells, detail, dom, grid, main, names, navigation, overview].flatMap((module) =>
    Object.values(module)
  );
  return `${functions.join("\n")}\n${main.start.name}();`;
}
