// `sideeye session review`: serves the page until it is told to stop.
import { demoLog } from "../../../engine/session/demo.ts";
import { PLATFORMS } from "../../../engine/session/model/entry.ts";
import { type Arguments, UsageError } from "../../arguments/arguments.ts";
import { Library } from "../../web/review/library.ts";
import { logsUnder } from "../../web/review/log_files.ts";
import { reviewRoutes } from "../../web/review/routes.ts";
import { listenForStop } from "../../support/signals.ts";
import { stderr, stdout } from "../../support/terminal.ts";
import { amount } from "../../support/words.ts";
import { portIn, servePage } from "../../web/server.ts";

/** A browser keeps its storage by port, so notes are found again only where the port stays the same. */
const USUAL_PORT = 7433;

export async function main(args: Arguments): Promise<number> {
  const stopped = new Promise((resolve) => listenForStop(resolve));
  if (!args.has("demo")) return await review(args.operands.map(realPath), args, stopped);
  const directory = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "sideeye-review-" }));
  try {
    Deno.writeTextFileSync(`${directory}/synthetic-demo.jsonl`, demoLog());
    return await review([directory], args, stopped);
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}

async function review(roots: string[], args: Arguments, stopped: Promise<unknown>): Promise<number> {
  const port = portIn(args), isDemo = args.has("demo");
  const { length } = await logsUnder(roots);
  if (!length) {
    throw new UsageError("Found no log there", "Give a file, or a directory that holds .jsonl files.");
  }
  const library = new Library(roots, isDemo ? undefined : PLATFORMS.find((name) => name === args.one("platform")));
  const server = await servePage(
    "review",
    reviewRoutes(library, isDemo),
    port === undefined ? [USUAL_PORT, 0] : [port],
  );
  if (port === undefined && server.port !== USUAL_PORT) {
    stderr.write(`Port ${USUAL_PORT} is in use. Notes that the browser keeps for it do not show on another port.\n`);
  }
  stdout.write(`Review ${isDemo ? "a synthetic log" : amount(length, "log")} at ${server.url}\nCtrl-C stops.\n`);
  await stopped;
  await server.close();
  return 0;
}

function realPath(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch {
    throw new UsageError(`"${path}" does not exist, or cannot be read`, "Check its spelling.");
  }
}
