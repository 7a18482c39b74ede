// The guest's whole file system, as one cpio archive.
import { capture } from "../task.ts";
import type { Check } from "./check.ts";
import { buildPayload } from "./payload.ts";
import { GUEST_UID, PAYLOAD } from "./protocol.ts";

const INIT = `#!/bin/sh
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin HOME=/home/user NO_COLOR=1 DENO_NO_UPDATE_CHECK=1
mkdir -p /proc /sys /dev /tmp $HOME
busybox mount -t proc proc /proc
busybox mount -t sysfs sysfs /sys
busybox mount -t devtmpfs devtmpfs /dev
busybox mount -t tmpfs tmpfs /tmp
ln -s /proc/self/fd /dev/fd
chmod -R a+rX /opt /usr/local
chmod 755 / /home /usr
chown ${GUEST_UID}:${GUEST_UID} $HOME
chroot --userspec=${GUEST_UID}:${GUEST_UID} / deno run -A ${PAYLOAD}/guest.js < /dev/null 2>&1 | cat
busybox poweroff -f
`;

const SIDEEYE = `#!/bin/sh
exec deno run -A ${PAYLOAD}/sideeye.js "$@"
`;

interface Contents {
  userland: string;
  deno: string;
  checks: Check[];
}

/** Returns the archive's path, which is in `staging`. */
export async function packInitramfs(staging: string, { userland, deno, checks }: Contents): Promise<string> {
  const overlay = `${staging}/overlay`, archive = `${staging}/initramfs`;
  for (const directory of [PAYLOAD, "/usr/local/bin"]) Deno.mkdirSync(overlay + directory, { recursive: true });
  Deno.writeTextFileSync(`${overlay}/init`, INIT, { mode: 0o755 });
  Deno.writeTextFileSync(`${overlay}/usr/local/bin/sideeye`, SIDEEYE, { mode: 0o755 });
  Deno.copyFileSync(deno, `${overlay}/usr/local/bin/deno`);
  await buildPayload(overlay + PAYLOAD, checks);
  // The kernel unpacks archives that follow one another, each over the last.
  for (const cwd of [userland, overlay]) {
    await capture(["sh", "-c", 'find . | cpio --quiet -o -H newc -R 0:0 >> "$0"', archive], { cwd });
  }
  return archive;
}
