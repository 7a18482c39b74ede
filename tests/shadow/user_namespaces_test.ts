import assert from "node:assert/strict";
import { denialOf } from "../../engine/shadow/sandbox/user_namespaces.ts";
import { scratchTest } from "../support/scratch.ts";

const COMPLAINTS = [
  "bwrap: setting up uid map: Permission denied",
  "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
  "fork/exec /proc/self/exe: permission denied",
];

scratchTest("denialOf names AppArmor and its remedy, only where that can be the cause", (s) => {
  const denial = (complaint, uid = 1000) => denialOf("/usr/bin/bwrap", complaint, { uid, sysctls: s.dir });
  assert.equal(denial(COMPLAINTS[0]), undefined);
  s.write({ "kernel/apparmor_restrict_unprivileged_userns": "1\n" });
  for (const complaint of COMPLAINTS) {
    assert.match(denial(complaint).cause, /^AppArmor denies/);
    assert.match(
      denial(complaint).remedy,
      /"\/usr\/bin\/bwrap" flags=\(unconfined\) \{ userns, \}.*apparmor_parser -r/,
    );
  }
  assert.deepEqual([denial(COMPLAINTS[0], 0), denial("it did not start in time")], [undefined, undefined]);
});

scratchTest("denialOf names the setting that switches user namespaces off", (s) => {
  const remedy = (uid) => denialOf("/usr/bin/runsc", COMPLAINTS[2], { uid, sysctls: s.dir })?.remedy;
  s.write({ "kernel/unprivileged_userns_clone": "0\n" });
  assert.match(remedy(1000), /kernel\.unprivileged_userns_clone=1/);
  assert.equal(remedy(0), undefined);
  s.write({ "user/max_user_namespaces": "0\n" });
  assert.match(remedy(0), /user\.max_user_namespaces=/);
});
