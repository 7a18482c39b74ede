/** Call it before skipping tests for lack of a sandbox. Where the workflows require one, the test file fails instead. */
export function refuseToSkip(reason) {
  if (Deno.env.get("SIDEEYE_TEST_REQUIRE_SANDBOX")) {
    throw new Error(`SIDEEYE_TEST_REQUIRE_SANDBOX is set, but ${reason}`);
  }
}
