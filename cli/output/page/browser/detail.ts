// The selected cell and its world, in words.
import { cellAt, figure, isFold, sentenceOf } from "./cells.ts";
import { byId, element } from "./dom.ts";
import type { View } from "./main.ts";

export function drawDetail({ data, row, column, window }: View): void {
  if (!row) return byId("detail").replaceChildren(element("p", {}, "No file matches the filter."));
  const { columns, windows } = data, { point, call, stores } = columns[column], isFolded = isFold(data, column);
  const cell = window !== undefined && windows[window].column === column ? windows[window].cell : cellAt(row, column);
  const [moment, label, words] = sentenceOf(data, row, column, cell);
  const entry = (term: string, ...lines: (string | undefined)[]): HTMLElement[] =>
    lines[0] ? [element("dt", {}, term), ...lines.map((line) => element("dd", {}, line!))] : [];
  const failures = windows.filter(({ first, last }) => first <= column && column <= last).map(({ words }) => words);
  const listed = 4;
  byId("detail").replaceChildren(
    element("p", {}, moment, element("bdi", {}, label), words),
    element(
      "dl",
      {},
      ...isFolded ? [] : [
        ...entry("Compare", cell.contrast),
        ...entry(`After call ${point - 1}`, call?.words),
        ...entry("Then", stores ? `${figure(stores)} ${stores > 1 ? "stores" : "store"} through a mapping` : undefined),
        ...entry(`Before call ${point}`, columns[column + 1]?.call?.words),
      ],
      ...entry(
        "Fails here",
        ...failures.slice(0, listed).concat(failures[listed] ? `and ${figure(failures.length - listed)} more` : []),
      ),
    ),
  );
}

/** Which of the failures is selected, if any is. */
export function drawPosition({ data: { windows }, window }: View): void {
  if (!windows.length) return;
  const total = figure(windows.length);
  byId("position").textContent = window === undefined
    ? `${total} ${windows.length > 1 ? "failures" : "failure"}`
    : `${figure(window + 1)} of ${total}`;
}
