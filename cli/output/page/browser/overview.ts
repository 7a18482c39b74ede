// The whole run on one line: where it fails, and which part the grid shows.
import { lastPointIn } from "./cells.ts";
import { byId, element } from "./dom.ts";
import type { View } from "./main.ts";

export function drawOverview({ data: { failing }, baseline }: View): void {
  for (const [state, ranges] of [["struck", failing.struck], ["broken", failing.crashed]] as const) {
    for (const { first, last } of ranges) {
      place(byId("overview").appendChild(element("div", { class: state })), first, last, baseline);
    }
  }
  byId("overview").append(element("div", { id: "lens", class: "lens" }));
}

export function drawLens({ data, baseline }: View, columns: number[]): void {
  byId("overview").hidden = columns.length === data.columns.length;
  place(byId("lens"), data.columns[columns[0]].point, lastPointIn(data, columns.at(-1)!), baseline);
}

export function place({ style }: HTMLElement, first: number, last: number, total: number): void {
  style.left = `${100 * (first - 1) / total}%`;
  style.width = `${100 * (last - first + 1) / total}%`;
}
