// The socket on which the shim asks leave for each call.
import { toArray } from "./bytes.ts";
import { checked } from "./errno.ts";
import { helper } from "./helper.ts";

/** Tells the shim the socket's name. */
export const GATE_VARIABLE = "SIDEEYE_GATE";

export function listenOn(name: string): number {
  return checked(helper().se_channel_listen(toArray(`${name}\0`)), "listen for the shim");
}

/** Returns undefined where nobody is waiting. */
export function accept(listener: number): { fd: number; pid: number; uid: number } | undefined {
  const peer = new Int32Array(2);
  const fd = helper().se_channel_accept(listener, peer);
  return fd < 0 ? undefined : { fd, pid: peer[0], uid: peer[1] >>> 0 };
}

const buffer = new Uint8Array(16384);

/** Reads one message, empty once the peer has gone. The next call overwrites its bytes. */
export function receive(fd: number): { bytes: Uint8Array; descriptors: number[] } {
  const descriptors = new Int32Array(2);
  const size = helper().se_channel_receive(fd, buffer, buffer.length, descriptors);
  return { bytes: buffer.subarray(0, Math.max(size, 0)), descriptors: [...descriptors].filter((fd) => fd >= 0) };
}

export function answer(fd: number, byte: number): void {
  helper().se_channel_answer(fd, byte);
}

/** The position and open flags of a descriptor that the shim sent. */
export function descriptorState(fd: number): { position: number; flags: number } {
  const state = new Float64Array(2);
  helper().se_descriptor_state(fd, state);
  return { position: state[0], flags: state[1] };
}
