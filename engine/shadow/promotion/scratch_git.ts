// Git in the user's repository, with indexes and new objects that are thrown away.
import { resolve } from "../../support/paths.ts";
import { git } from "../git/git.ts";

/** `index` names one of any number of indexes, each empty at first. */
export type ScratchGit = (
  index: string,
  args: string[],
  input?: string,
  env?: Record<string, string>,
) => Promise<string>;

/** A split index would leave its shared part in the repository, and a sparse one would hide files. */
const PLAIN_INDEX = ["splitIndex", "sparseCheckout", "fsmonitor", "ignoreStat", "safecrlf"]
  .flatMap((name) => ["-c", `core.${name}=false`]);

export async function withScratchGit<T>(top: string, use: (scratch: ScratchGit) => Promise<T>): Promise<T> {
  const objects = resolve(top, (await git(top, ["rev-parse", "--git-path", "objects"])).replace(/\n$/, ""));
  const directory = Deno.makeTempDirSync({ prefix: "sideeye-git-" });
  try {
    Deno.mkdirSync(`${directory}/info`);
    Deno.writeTextFileSync(`${directory}/info/alternates`, `${objects}\n`);
    return await use((index, args, input, env) => {
      const aside = { GIT_OBJECT_DIRECTORY: directory, GIT_INDEX_FILE: `${directory}/${index}.index` };
      return git(top, [...PLAIN_INDEX, ...args], { input, env: { ...env, ...aside } });
    });
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}
