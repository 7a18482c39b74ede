// The licences of everything inside an executable.
import { dirname } from "../../engine/support/paths.ts";
import { ROOT, TaskError } from "../task.ts";
import { bundledPackages } from "./packages.ts";

/** By path in an archive. Each library's text is taken from the package itself. */
export async function licences(): Promise<Map<string, string>> {
  const texts = new Map(
    ["LICENSE-MIT", "LICENSE-APACHE"].map((name) => [name, Deno.readTextFileSync(`${ROOT}/${name}`)]),
  );
  for (const { name, localPath } of await bundledPackages()) {
    const file = localPath && licenceIn(localPath);
    if (!file) throw new TaskError(`Found no licence in the package ${name}: add it to the archives by another way`);
    texts.set(`licenses/LICENSE-${name.replace(/\W+/g, "-").replace(/^-/, "")}`, Deno.readTextFileSync(file));
  }
  // Deno's executable comes without its licence, so the notice is the one in its own npm package where that is at hand.
  const ofDeno = licenceIn(`${dirname(Deno.execPath())}/../../deno`) ?? licenceIn(dirname(Deno.execPath()));
  texts.set(
    "licenses/LICENSE-deno",
    ofDeno
      ? Deno.readTextFileSync(ofDeno)
      : texts.get("LICENSE-MIT")!.replace(/^Copyright .*/m, "Copyright the Deno authors"),
  );
  return texts;
}

function licenceIn(directory: string): string | undefined {
  try {
    const entry = [...Deno.readDirSync(directory)].find(({ name }) => /^licen[cs]e(\.md|\.bsd)?$/i.test(name));
    return entry && `${directory}/${entry.name}`;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    throw error;
  }
}
