// The file system that a sandbox sees, whichever runtime builds it.
import { orAbsent, orUndefined } from "../../support/fallible.ts";
import { below, isWithin, join, resolve } from "../../support/paths.ts";
import { Refusal } from "../../support/refusal.ts";
import type { Mount, SandboxPlan } from "./plan.ts";

export const HOME = "/home/sandbox";

/** A mount, or with no `host` a fresh directory in memory. */
export type Layer = Mount | { host?: undefined; inside: string };

export interface View {
  links: { inside: string; target: string }[];
  /** Parents come first. */
  layers: Layer[];
}

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
// By name, since /etc also holds keys, and the tokens of package managers.
const HARMLESS =
  /^(alternatives|ld\.so\.(cache|conf|conf\.d)|ld-musl-.*\.path|localtime|os-release|mime\.types|protocols|services|terminfo|java-\d+-openjdk)$/;
const FOR_NETWORK = [
  "resolv.conf",
  "hosts",
  "ssl/certs",
  "ssl/cert.pem",
  "ca-certificates",
  "pki/tls/certs",
  "pki/ca-trust",
];

/** Whether every sandbox sees it. */
export function isSystemPath(path: string): boolean {
  return SYSTEM.some((directory) => isWithin(path, directory));
}

/** Writes the files that stand in for the host's into `directory`. */
export function viewOf(plan: SandboxPlan, directory: string): View {
  const hidden = [...plan.hidden, plan.control].flatMap((path) => realPath(path) ?? []);
  const links = SYSTEM.filter((path) => orAbsent(() => Deno.lstatSync(path))?.isSymlink)
    .map((inside) => ({ inside, target: Deno.readLinkSync(inside) }));
  const system = [
    ...SYSTEM.filter((path) => !links.some((link) => link.inside === path)),
    ...Array.from(Deno.readDirSync("/etc"), ({ name }) => name).filter((name) => HARMLESS.test(name))
      .concat(plan.network ? FOR_NETWORK : []).map((name) => `/etc/${name}`),
  ].flatMap((inside) => {
    const host = realPath(inside);
    return host && !hidden.includes(host) ? [{ host, inside }] : [];
  });
  const given = plan.mounts.map((mount) => checked(mount, hidden));
  const own: Layer[] = [
    ...standIns(directory),
    ...system,
    ...system.flatMap((mount) => masksIn(mount, hidden, directory)),
    { inside: "/tmp" },
    { inside: HOME },
  ];
  const layers = [...own.filter(({ inside }) => !given.some((mount) => isWithin(inside, mount.inside))), ...given];
  const lastAtEach = new Map(layers.map((layer) => [layer.inside, layer]));
  return { links, layers: [...lastAtEach.values()].sort((a, b) => a.inside.length - b.inside.length) };
}

/** What this user cannot reach, no sandbox of this user's can. */
function realPath(path: string): string | undefined {
  return orUndefined(() => Deno.realPathSync(path));
}

function checked(mount: Mount, hidden: string[]): Mount {
  const refuse = (fault: string, nextStep: string): never => {
    throw new Refusal("environment", `Cannot show "${mount.host}" in the sandbox: ${fault}`, nextStep);
  };
  const host = realPath(mount.host) ?? refuse("it does not exist, or cannot be reached", "Correct repair.mounts.");
  const exposed = hidden.find((path) => isWithin(path, host));
  if (exposed) {
    const fault = `it ${exposed === host ? "is" : "contains"} "${exposed}", which must stay hidden`;
    refuse(fault, "Name only the directories that are needed in repair.mounts.");
  }
  if (["/proc", "/sys", "/dev"].some((path) => isWithin(host, path)) && !isWithin(host, "/dev/shm")) {
    refuse("it would expose the host's processes or devices", "Remove it from repair.mounts.");
  }
  return { ...mount, host, inside: resolve("/", mount.inside) };
}

function masksIn({ host, inside }: Mount, hidden: string[], directory: string): Layer[] {
  const covered = hidden.filter((path) => isWithin(path, host));
  return covered.filter((path) => !covered.some((other) => other !== path && isWithin(path, other))).map((path) => {
    const at = join(inside, below(host, path));
    return Deno.statSync(path).isDirectory ? { inside: at } : standIn(directory, "empty", "", at);
  });
}

function standIns(directory: string): Mount[] {
  const uid = Deno.uid(), gid = Deno.gid();
  const files = {
    "passwd": `root:x:0:0::${HOME}:/bin/sh\n${uid ? `sandbox:x:${uid}:${gid}::${HOME}:/bin/sh\n` : ""}`,
    "group": `root:x:0:\n${gid ? `sandbox:x:${gid}:\n` : ""}`,
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
  };
  return Object.entries(files).map(([name, text]) => standIn(directory, name, text, `/etc/${name}`));
}

function standIn(directory: string, name: string, text: string, inside: string): Mount {
  const host = `${directory}/${name}`;
  Deno.writeTextFileSync(host, text);
  return { host, inside };
}
