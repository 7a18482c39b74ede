// Many small files at once, on other threads. Linux only.
import { type Bytes, toArray } from "./bytes.ts";
import { splitTime } from "./files.ts";
import { helper, holding } from "./helper.ts";

export interface NewFile {
  name: Bytes;
  mode: number;
  atime: bigint;
  mtime: bigint;
  size: number;
  /** Fills `into` with its bytes. */
  read(into: Uint8Array): void;
}

const HEADER = 48;
const roomFor = ({ name, size }: NewFile): number => HEADER + (name.length + 1 + size + 7 & ~7);

/** Resolves to the identity of each file that was made whole. */
export async function createFiles(directory: Bytes, files: NewFile[]): Promise<(string | undefined)[]> {
  const batch = new Uint8Array(files.reduce((sum, file) => sum + roomFor(file), 0)), view = new DataView(batch.buffer);
  let at = 0;
  for (const file of files) {
    const { name, mode, size } = file, bytesAt = at + HEADER + name.length + 1;
    [...splitTime(file.atime), ...splitTime(file.mtime)].forEach((part, index) =>
      view.setBigInt64(at + 8 * index, part, true)
    );
    [mode, name.length + 1, size].forEach((word, index) => view.setUint32(at + 32 + 4 * index, word, true));
    for (let index = 0; index < name.length; index++) batch[at + HEADER + index] = name.charCodeAt(index);
    file.read(batch.subarray(bytesAt, bytesAt + size));
    at += roomFor(file);
  }
  const numbers = new BigInt64Array(2 * files.length), buffers = [toArray(`${directory}\0`), batch] as const;
  await holding(buffers, helper().se_create_files(...buffers, files.length, numbers));
  return files.map((_, index) =>
    numbers[2 * index + 1] ? `${numbers[2 * index]}:${numbers[2 * index + 1]}` : undefined
  );
}

/** Removes most of the regular files below a directory that is Sideeye's own. */
export function removeFiles(top: Bytes): void {
  helper().se_remove_files(toArray(`${top}\0`));
}
