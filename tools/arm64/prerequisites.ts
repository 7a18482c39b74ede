// What the host must have, asked for all at once and before any download.
import { lstatIfPresent } from "../../engine/support/places.ts";
import { TaskError } from "../task.ts";

const PACKAGE_OF_PROGRAM = {
  "qemu-system-aarch64": "qemu-system-arm",
  "cpio": "cpio",
  "apt-get": "apt",
  "apt-cache": "apt",
  "dpkg-deb": "dpkg",
  "npm": "npm",
  "tar": "tar",
};

export function requirePrograms(): void {
  const directories = (Deno.env.get("PATH") ?? "").split(":");
  const missing = Object.entries(PACKAGE_OF_PROGRAM).filter(([program]) =>
    !directories.some((directory) => lstatIfPresent(`${directory}/${program}`))
  );
  if (!missing.length) return;
  const packages = [...new Set(missing.map(([, name]) => name))];
  throw new TaskError(
    `Cannot find ${missing.map(([program]) => program).join(", ")}: this task needs Debian 12 or later, and ` +
      `"apt-get install ${packages.join(" ")}"`,
  );
}
