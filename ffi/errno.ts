import { type Bytes, fromArray, toText } from "./bytes.ts";
import { helper } from "./helper.ts";
import { IS_MACOS } from "./system.ts";

export const Errno = {
  EPERM: 1,
  ENOENT: 2,
  ESRCH: 3,
  EINTR: 4,
  EIO: 5,
  ENXIO: 6,
  E2BIG: 7,
  EAGAIN: IS_MACOS ? 35 : 11,
  EACCES: 13,
  EFAULT: 14,
  EEXIST: 17,
  EXDEV: 18,
  ENOTDIR: 20,
  EISDIR: 21,
  EMFILE: 24,
  ENOSPC: 28,
  ENAMETOOLONG: IS_MACOS ? 63 : 36,
  ELOOP: IS_MACOS ? 62 : 40,
  ENOSYS: IS_MACOS ? 78 : 38,
  ENOTEMPTY: IS_MACOS ? 66 : 39,
  EDQUOT: IS_MACOS ? 69 : 122,
} as const;

/** A system call that failed. */
export class SystemError extends Error {
  constructor(readonly errno: number, action: string, name?: Bytes) {
    super(`Cannot ${action}${name ? ` "${toText(name)}"` : ""}: ${errorText(errno)}`);
    this.name = "SystemError";
  }
}

export function errorText(errno: number): string {
  const text = new Uint8Array(128);
  return fromArray(text, 0, helper().se_error_text(errno, text, text.length));
}

/** Returns a helper function's result, or throws where it is a negated errno. */
export function checked(result: number, action: string, name?: Bytes): number {
  if (result < 0) throw new SystemError(-result, action, name);
  return result;
}

export function hasErrno(error: unknown, ...errnos: number[]): error is SystemError {
  return error instanceof SystemError && errnos.includes(error.errno);
}

/** Returns what `action` does, or undefined where it fails with one of `errnos` (with none given, with any). */
export function tolerating<T>(action: () => T, ...errnos: number[]): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errnos.length ? hasErrno(error, ...errnos) : error instanceof SystemError) return undefined;
    throw error;
  }
}
