import assert from "node:assert/strict";
import {
  refuseMissingGate,
  refuseOtherPlatforms,
  refuseWatchingElsewhere,
  withAdviceFor,
} from "../../../engine/support/platform.ts";
import { unaccounted } from "../../../engine/record/reconcile.ts";
import { refuseUnsafeState } from "../../../engine/state/unsafe_states.ts";

const UNSUPPORTED = { reason: "platform_unsupported" };

Deno.test("what needs the kernel gate is refused on macOS alone", () => {
  for (const options of [{ observe: "syscalls" }, { observe: "supervised" }, { oracle: true }]) {
    assert.throws(() => refuseMissingGate(options, "darwin"), UNSUPPORTED);
    assert.doesNotThrow(() => refuseMissingGate(options, "linux"));
  }
  for (const options of [{}, { observe: "wrappers" }]) assert.doesNotThrow(() => refuseMissingGate(options, "darwin"));
  assert.throws(() => refuseWatchingElsewhere("darwin"), UNSUPPORTED);
  assert.throws(() => refuseOtherPlatforms("windows"), UNSUPPORTED);
});

Deno.test("an unseen change on macOS is not sent to the kernel gate", () => {
  const refusal = unaccounted("It changed", 1, true), advised = withAdviceFor(refusal, "darwin");
  assert.deepEqual([advised.reason, advised.message], [refusal.reason, refusal.message]);
  assert.doesNotMatch(advised.nextStep, /--observe/);
  assert.equal(withAdviceFor(refusal, "linux"), refusal);
});

Deno.test("refuseUnsafeState knows macOS's directories by name alone, in any case", () => {
  const around = {
    home: "/data/Ren\u00e9",
    temporary: "/t",
    work: "/t/w",
    own: ["/c/own"],
    mountPoints: ["/"],
    isMacos: true,
  };
  const unsafe = "/Users /users/X /Users/x/Library /Library /LIBRARY /Applications /Volumes /private /private/var " +
    "/private/tmp /private/etc /private/var/folders/ab/cd/T /System/Library/x /System/Volumes/Data/Users/x/app " +
    "/opt/homebrew /USR/Local /DATA/rene\u0301 /C/Own/x";
  for (const state of unsafe.split(" ")) {
    assert.throws(() => refuseUnsafeState(state, around), { reason: "define_invalid" }, state);
  }
  const safe =
    "/Users/x/app /Users/x/Library/Containers/app /private/tmp/x /private/var/folders/ab/cd/T/x /Volumes/disk/x";
  for (const state of safe.split(" ")) assert.doesNotThrow(() => refuseUnsafeState(state, around), state);
  assert.doesNotThrow(() => refuseUnsafeState("/Users/x", { ...around, isMacos: false }));
});
