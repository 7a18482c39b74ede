import { assertVerdict, scratchTest } from "../../support/scratch.ts";

const FILL_AFTER_RENAME = `import mmap, os
fd = os.open("state/tmp", os.O_RDWR | os.O_CREAT)
os.ftruncate(fd, 4)
stored = mmap.mmap(fd, 4)
os.rename("state/tmp", "state/new")
stored[:] = b"new\\n"
`;

scratchTest("a created file that is stored through a mapping after its rename is no PASS", async (s) => {
  s.write({ "state/a": "old\n", "fill.py": FILL_AFTER_RENAME });
  const define = { operation: ["python3", "fill.py"], invariant: ["created"] };
  assertVerdict(await s.explore(define), "FAIL");
  const unseen = await s.explore(define, { observe: "wrappers", allowUnverified: true });
  assertVerdict(unseen, "UNKNOWN", "unsupported_syscall_observed");
}, { needs: ["python3"] });
