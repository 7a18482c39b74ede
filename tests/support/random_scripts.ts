// Random shell scripts that change `state`, for a safetyTest.
import * as fc from "fast-check";

const path = fc.constantFrom("a", "b", "d", "d/a", "d/b", "d/e", "d/e/a").map((name) => `state/${name}`);
const step = fc.tuple(path, path, fc.nat(9)).chain(([one, other, digit]) =>
  fc.constantFrom(
    `echo ${digit} > ${one}`,
    `yes ${digit} | head -c 300K >> ${one}`,
    `truncate -s ${digit}00K ${one}`,
    `meddle rewrite-mapped ${one}`,
    `meddle set-xattr ${one} user.x ${digit}`,
    `mkdir -p ${one}`,
    `rm -rf ${one}`,
    `mv -fT ${one} ${other}`,
    `ln -fT ${one} ${other}`,
    `ln -sfT /nonexistent/${digit} ${one}`,
    `chmod ${digit % 8}00 ${one}`,
    `chmod -R u+rwx state`,
    `ln -f ${one} outside; meddle rewrite outside; rm -f outside`,
  )
);
export const script = fc.array(step, { minLength: 2, maxLength: 12, size: "max" }).map((steps) => steps.join("\n"));
