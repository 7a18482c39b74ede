// bubblewrap: its arguments, and the proof that the waiting shell is confined.
import { waitingShell } from "./start_script.ts";
import type { Launch, Runtime } from "./plan.ts";
import { ensure, ensureApart, ensureRuns, familyOf } from "./processes.ts";
import type { Layer } from "./view.ts";

function argumentsOf(layer: Layer): string[] {
  if (layer.host === undefined) return ["--tmpfs", layer.inside];
  return [layer.isWritable ? "--bind" : "--ro-bind", layer.host, layer.inside];
}

function prepare({ id, view, network }: Launch): string[] {
  return [
    ...["--unshare-all", "--unshare-user", ...network ? ["--share-net"] : []],
    ...["--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"],
    ...["--proc", "/proc", "--dev", "/dev"],
    // Root needs no capability to change the kernel's settings.
    ...["--ro-bind", "/proc/sys", "/proc/sys"],
    ...view.links.flatMap(({ inside, target }) => ["--symlink", target, inside]),
    ...view.layers.flatMap(argumentsOf),
    ...["--remount-ro", "/", "--chdir", "/", "--", ...waitingShell(id)],
  ];
}

function prove({ program, id, network }: Launch, launcher: number): string {
  ensureRuns(launcher, program);
  const [outer, ...inner] = familyOf(({ pid }) => pid === launcher);
  const shell = inner.find(({ argv }) => argv.join("\0") === waitingShell(id).join("\0"));
  ensure(shell, "it started no shell in a sandbox");
  const { pid, session } = shell, status = Deno.readTextFileSync(`/proc/${pid}/status`);
  ensureApart(pid, ["user", "mnt", "pid", "ipc", "uts", ...network ? [] : ["net"]]);
  ensure(session !== outer.session, `process ${pid} has no session of its own`);
  ensure(/^CapPrm:\s+0+$/m.test(status), `process ${pid} has capabilities`);
  ensure(/^NoNewPrivs:\s+1$/m.test(status), `process ${pid} can gain privileges`);
  return `The host saw bubblewrap (${program}) hold process ${pid} with its own root, session and user, mount, ` +
    `process, IPC and host name namespaces, no capabilities and ${network ? "the host's" : "no"} network.`;
}

export const bubblewrap: Runtime = { program: "bwrap", package: "bubblewrap", prepare, prove };
