// Which points of a long run the page shows one by one.

const MOST_POINTS = 10_000;
/** How many points are kept on each side of a point that matters: the first of these for which all fit, or the last. */
const REACHES = [500, 200, 100, 50, 20, 10, 5, 2];

/** The first point of each column. One that stands for several points, up to the next column's, is a fold. */
export function columnsAround(points: number[], baseline: number): number[] {
  if (baseline <= MOST_POINTS) return Array.from({ length: baseline }, (_, index) => index + 1);
  const centres = [1, ...points, baseline].sort((a, b) => a - b);
  let columns: number[] = [];
  for (const reach of REACHES) {
    columns = [];
    let next = 1;
    for (const centre of centres) {
      if (next < centre - reach) columns.push(next), next = centre - reach;
      while (next <= Math.min(centre + reach, baseline)) columns.push(next++);
    }
    if (columns.length <= MOST_POINTS) break;
  }
  return columns;
}

/** The index of the column that holds `point`. */
export function columnOf(columns: number[], point: number): number {
  let low = 0, high = columns.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (columns[middle] <= point) low = middle;
    else high = middle - 1;
  }
  return low;
}
