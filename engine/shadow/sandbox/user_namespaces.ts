// Why a kernel refuses the user namespace that either sandbox needs, and what its owner can do about it.
import { orUndefined } from "../../support/fallible.ts";

export interface Denial {
  cause: string;
  remedy: string;
}

export interface Kernel {
  uid: number | null;
  /** Where its settings are. */
  sysctls: string;
}

/** As in "setting up uid map: Permission denied" and "loopback: Failed RTM_NEWADDR: Operation not permitted". */
const SYMPTOM = /permission denied|not permitted|no permissions|namespace|no space left/i;

/** `complaint` is what the runtime at `program` said as it failed to start. */
export function denialOf(
  program: string,
  complaint: string,
  { uid, sysctls }: Kernel = { uid: Deno.uid(), sysctls: "/proc/sys" },
): Denial | undefined {
  if (!SYMPTOM.test(complaint)) return undefined;
  const valueOf = (name: string): string | undefined =>
    orUndefined(() => Deno.readTextFileSync(`${sysctls}/${name.replace(".", "/")}`).trim());
  const switchedOff = (name: string, value: number): Denial | undefined =>
    valueOf(name) !== "0" ? undefined : {
      cause: `user namespaces are switched off (${name} is 0)`,
      remedy: `Switch them on with "sudo sysctl -w ${name}=${value}".`,
    };
  const forEveryone = switchedOff("user.max_user_namespaces", 15000);
  if (forEveryone || uid === 0) return forEveryone;
  const restriction = "kernel.apparmor_restrict_unprivileged_userns";
  if (valueOf(restriction) !== "1") return switchedOff("kernel.unprivileged_userns_clone", 1);
  const name = `sideeye-${program.split("/").at(-1)}`, file = `/etc/apparmor.d/${name}`;
  const profile = `abi <abi/4.0>, profile ${name} "${program}" flags=(unconfined) { userns, }`;
  return {
    cause: `AppArmor denies it user namespaces, as Ubuntu does by default (${restriction} is 1)`,
    remedy: `Allow them for that program: echo '${profile}' | sudo tee ${file} && sudo apparmor_parser -r ${file} ` +
      `(or for every program, until the next boot: sudo sysctl -w ${restriction}=0).`,
  };
}
