export function numberedPath(work: string, folder: "cases" | "evidence", number: number): string {
  return `${work}/${folder}/${String(number).padStart(6, "0")}.json`;
}
