// Windows from failing states that come in any order, several to a crash point.
import { sortWindows, type Violation, type Window, withoutEchoes } from "../../judge/rules/windows.ts";
import { getOrMake } from "../../support/maps.ts";

export class WindowMarks {
  readonly #lastPoint: number;
  /** A bit for each point. */
  readonly #marks = new Map<string, { violation: Violation; points: Uint8Array }>();
  /** A violation lasts through many states as one object. */
  readonly #pointsOf = new WeakMap<Violation, Uint8Array>();

  constructor(lastPoint: number) {
    this.#lastPoint = lastPoint;
  }

  mark(point: number, violations: Iterable<Violation>): void {
    for (const violation of violations) {
      let points = this.#pointsOf.get(violation);
      if (!points) {
        const key = `${violation.rule} ${violation.isAfterExit} ${violation.subject}`;
        ({ points } = getOrMake(
          this.#marks,
          key,
          () => ({ violation, points: new Uint8Array((this.#lastPoint >> 3) + 1) }),
        ));
        this.#pointsOf.set(violation, points);
      }
      points[point >> 3] |= 1 << (point & 7);
    }
  }

  windows(): Window[] {
    const windows: Window[] = [];
    for (const { violation, points } of this.#marks.values()) {
      for (let point = 1, open: Window | undefined; point <= this.#lastPoint; point++) {
        if (!(points[point >> 3] & 1 << (point & 7))) open = undefined;
        else if (open) open.last = point;
        else windows.push(open = { ...violation, first: point, last: point });
      }
    }
    return sortWindows(withoutEchoes(windows));
  }
}
