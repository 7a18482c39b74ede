// `sideeye shadow inbox --open`: serves the page until it is told to stop.
import type { Store } from "../../../engine/shadow/store/store.ts";
import type { Arguments } from "../../arguments/arguments.ts";
import { listenForStop } from "../../support/signals.ts";
import { stdout } from "../../support/terminal.ts";
import { portIn, servePage } from "../server.ts";
import { inboxRoutes } from "./routes.ts";

export async function serveInbox(store: Store, args: Arguments): Promise<number> {
  const port = portIn(args) ?? 0, stopped = new Promise((resolve) => listenForStop(resolve));
  const server = await servePage("inbox", inboxRoutes(store), [port]);
  stdout.write(`The inbox is at ${server.url}\nCtrl-C stops.\n`);
  await stopped;
  await server.close();
  return 0;
}
