// gVisor: an OCI bundle for `runsc run`, and the proof that its kernel is what started.
import { parseJson } from "../../support/fallible.ts";
import type { Launch, Runtime } from "./plan.ts";
import { ensure, ensureApart, ensureRuns, familyOf } from "./processes.ts";
import { waitingShell } from "./start_script.ts";
import type { Layer } from "./view.ts";

function flags({ directory, network }: Launch): string[] {
  const rootless = Deno.uid() === 0 ? [] : ["--rootless"];
  return [`--root=${directory}/state`, ...rootless, `--network=${network ? "host" : "none"}`, "--ignore-cgroups"];
}

function mountOf(layer: Layer): Record<string, unknown> {
  const destination = layer.inside;
  if (layer.host === undefined) return { destination, type: "tmpfs", source: "tmpfs" };
  return { destination, type: "bind", source: layer.host, options: ["rbind", layer.isWritable ? "rw" : "ro"] };
}

function prepare(launch: Launch): string[] {
  const { directory, id, view } = launch, root = `${directory}/root`;
  Deno.mkdirSync(root);
  for (const { inside, target } of view.links) Deno.symlinkSync(target, root + inside);
  const config = {
    ociVersion: "1.0.0",
    hostname: "sandbox",
    root: { path: root, readonly: true },
    // Inside, user 0 stands for whoever started runsc. It gets no capabilities.
    process: { user: { uid: 0, gid: 0 }, cwd: "/", args: waitingShell(id), env: [], noNewPrivileges: true },
    mounts: view.layers.map(mountOf),
    linux: { namespaces: ["pid", "mount", "ipc", "uts"].map((type) => ({ type })) },
  };
  Deno.writeTextFileSync(`${directory}/config.json`, JSON.stringify(config));
  return [...flags(launch), "run", "--bundle", directory, id];
}

async function stateOf(launch: Launch, signal: AbortSignal): Promise<{ status?: unknown; pid?: unknown }> {
  const args = [`--root=${launch.directory}/state`, "state", launch.id];
  const { stdout } = await new Deno.Command(launch.program, { args, clearEnv: true, stdin: "null", signal }).output();
  return parseJson(new TextDecoder().decode(stdout)) ?? {};
}

async function prove(launch: Launch, launcher: number, signal: AbortSignal): Promise<string> {
  let state = await stateOf(launch, signal);
  // The shell can speak before runsc has noted that it started.
  while (state.status === "created" && !signal.aborted) state = await stateOf(launch, signal);
  ensure(state.status === "running", '"runsc state" does not say that it is running');
  const kernel = familyOf(({ pid }) => pid === launcher).find(({ pid }) => pid === state.pid);
  ensure(kernel, '"runsc state" names a process that this runsc did not start');
  ensureRuns(kernel.pid, launch.program);
  ensure(kernel.argv[0] === "runsc-sandbox", `process ${kernel.pid} is not runsc-sandbox`);
  ensureApart(kernel.pid, launch.network ? ["mnt"] : ["mnt", "net"]);
  return `The host saw gVisor running as process ${kernel.pid}, runsc-sandbox from ${launch.program}, with its own ` +
    `root and mount namespace and ${launch.network ? "the host's" : "no"} network.`;
}

export const gvisor: Runtime = { program: "runsc", package: "runsc", prepare, prove };
