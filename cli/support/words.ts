export function number(value: number): string {
  return value.toLocaleString("en");
}

export function amount(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000), minutes = Math.floor(seconds / 60);
  if (ms < 1000) return `${ms} ms`;
  if (!minutes) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function moment(time: number | string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
}

/** A heading or a pattern as one word, as in "truncate-then-write". */
export function slugOf(heading: string): string {
  return heading.toLowerCase().replaceAll(" ", "-");
}
