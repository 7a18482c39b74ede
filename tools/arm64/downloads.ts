// The guest's kernel, userland and Deno, from this machine's own apt sources and npm, kept in the user's cache.
import { sha256 } from "../../ffi/build.ts";
import { dirname } from "../../engine/support/paths.ts";
import { lstatIfPresent } from "../../engine/support/places.ts";
import { capture, inTemporaryDirectory, TaskError, toolCache } from "../task.ts";

const KERNEL_PACKAGE = "linux-image-cloud-arm64";
/** busybox only mounts and powers off: the programs under test are the dynamically linked GNU ones. */
const USERLAND_PACKAGES = ["binutils", "busybox-static", "coreutils", "dash", "libc6", "libgcc-s1", "sed"];

export async function debianSystem(): Promise<{ kernel: string; userland: string }> {
  const hash = await sha256(new TextEncoder().encode([KERNEL_PACKAGE, ...USERLAND_PACKAGES].join()));
  const directory = await cached(`debian-arm64-${hash.slice(0, 8)}`, (into) =>
    inTemporaryDirectory(async (scratch) => {
      const apt = privateApt(scratch);
      await capture(["apt-get", ...apt, "--error-on=any", "update"]);
      await fetchKernel(apt, scratch, `${into}/kernel`);
      await fetchUserland(apt, scratch, `${into}/userland`);
    }));
  return { kernel: `${directory}/kernel`, userland: `${directory}/userland` };
}

export async function arm64Deno(): Promise<string> {
  const directory = await cached(`deno-arm64-${Deno.version.deno}`, (into) =>
    inTemporaryDirectory(async (cwd) => {
      await capture(["npm", "pack", `@deno/linux-arm64-glibc@${Deno.version.deno}`], { cwd });
      const [archive] = filesIn(cwd, /\.tgz$/);
      await capture(["tar", "-xzf", archive, "-C", into, "--strip-components=1", "package/deno"]);
    }));
  return `${directory}/deno`;
}

/** The directory arrives by rename, so an interrupted download is never taken for a whole one. */
async function cached(name: string, fill: (directory: string) => Promise<void>): Promise<string> {
  const path = toolCache(name);
  if (lstatIfPresent(path)) return path;
  console.error(`Downloading into ${path}`);
  Deno.mkdirSync(dirname(path), { recursive: true });
  const staging = Deno.makeTempDirSync({ dir: dirname(path), prefix: "staging-" });
  try {
    await fill(staging);
    Deno.renameSync(staging, path);
  } finally {
    if (lstatIfPresent(staging)) Deno.removeSync(staging, { recursive: true });
  }
  return path;
}

/** Flags for an apt that sees an empty arm64 system, and leaves this machine's lists and hooks alone. */
function privateApt(directory: string): string[] {
  for (const folder of ["lists", "archives"]) Deno.mkdirSync(`${directory}/${folder}/partial`, { recursive: true });
  Deno.writeTextFileSync(`${directory}/status`, "");
  Deno.writeTextFileSync(
    `${directory}/apt.conf`,
    `Dir::State "${directory}";
Dir::State::status "${directory}/status";
Dir::Cache "${directory}";
Dir::Log "${directory}";
APT::Architecture "arm64";
#clear APT::Architectures;
APT::Architectures { "arm64"; };
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
`,
  );
  return ["--config-file", `${directory}/apt.conf`];
}

async function fetchKernel(apt: string[], scratch: string, output: string): Promise<void> {
  const dependencies = await capture(["apt-cache", ...apt, "depends", KERNEL_PACKAGE], { env: { LC_ALL: "C" } });
  const image = /Depends: (linux-image-\S+)/.exec(dependencies)?.[1];
  if (!image) throw new TaskError(`This machine's apt sources have no ${KERNEL_PACKAGE}: use Debian's`);
  await capture(["apt-get", ...apt, "download", image], { cwd: scratch });
  await capture(["dpkg-deb", "--extract", ...filesIn(scratch, /\.deb$/), `${scratch}/image`]);
  const [kernel] = filesIn(`${scratch}/image/boot`, /^vmlinuz/);
  if (!kernel) throw new TaskError(`Found no boot/vmlinuz in the package ${image}`);
  Deno.copyFileSync(kernel, output);
}

async function fetchUserland(apt: string[], scratch: string, root: string): Promise<void> {
  const flags = ["--download-only", "--no-install-recommends", "--yes"];
  await capture(["apt-get", ...apt, "install", ...flags, ...USERLAND_PACKAGES]);
  for (const archive of filesIn(`${scratch}/archives`, /\.deb$/)) {
    await capture(["dpkg-deb", "--extract", archive, root]);
  }
  Deno.removeSync(`${root}/usr/share`, { recursive: true });
  // Since Debian 13, packages hold only /usr.
  for (const name of ["bin", "lib"]) {
    if (!lstatIfPresent(`${root}/${name}`)) Deno.symlinkSync(`usr/${name}`, `${root}/${name}`);
  }
}

function filesIn(directory: string, pattern: RegExp): string[] {
  return [...Deno.readDirSync(directory)].filter(({ name }) => pattern.test(name))
    .map(({ name }) => `${directory}/${name}`);
}
