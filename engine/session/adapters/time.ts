// Reads timestamps. Date.parse on each would cost a tenth of reading a log, and neighbours mostly share their minute.

const USUAL = /^\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d\.\d{3}Z$/;
const MINUTE_LENGTH = "2000-01-01T00:00".length;

let minute = "1970-01-01T00:00", minuteStart = 0;

/** Milliseconds since the epoch. */
export function timeOf(value: unknown): number | undefined {
  const time = typeof value === "string" ? parse(value) : value;
  return typeof time === "number" && Number.isFinite(time) ? time : undefined;
}

function parse(text: string): number {
  if (!USUAL.test(text)) return Date.parse(text);
  if (!text.startsWith(minute)) {
    minute = text.slice(0, MINUTE_LENGTH);
    minuteStart = Date.parse(`${minute}Z`);
  }
  const digit = (offset: number): number => text.charCodeAt(MINUTE_LENGTH + offset) - 48;
  return minuteStart + 10_000 * digit(1) + 1000 * digit(2) + 100 * digit(4) + 10 * digit(5) + digit(6);
}
