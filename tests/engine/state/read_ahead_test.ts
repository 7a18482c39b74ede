import assert from "node:assert/strict";
import { readingAhead } from "../../../engine/state/disk/read_ahead.ts";
import { BY_PATH, closing, list, Open, open } from "../../../ffi/files.ts";
import { withHelper } from "../../../ffi/helper.ts";
import { finished, scratchTest } from "../../support/scratch.ts";

scratchTest("reading ahead yields every name in order, and opens no FIFO", async (s) => {
  await s.sh("cd state; mkfifo a-pipe; head -c 600 /dev/zero | split -b 1 -a 3; sync -f .");
  await s.sh("dd if=state/xabf iflag=nocache count=0");
  // A reader that came and went would let this writer through, and its word would be lost.
  const writer = s.spawn(["sh", "-c", "echo waiting; echo word > state/a-pipe"]), output = writer.stdout.getReader();
  await output.read();
  output.releaseLock();
  await withHelper(() =>
    closing(open(BY_PATH, s.state, Open.READ | Open.DIRECTORY), (directory) => {
      const names = list(directory).sort();
      assert.deepEqual([...readingAhead(directory, names)], names);
    })
  );
  assert.equal(await s.sh("timeout 20 cat state/a-pipe"), "word\n");
  assert.equal((await finished(writer)).code, 0);
});
