import assert from "node:assert/strict";
import * as fc from "fast-check";
import { scriptOf } from "../../../../../engine/session/rules/shell/script.ts";

const KEYWORDS = "if then elif else fi for select while until do done case in esac function coproc time";
const OTHERS = "export declare let eval exec exit set cd env bash -c pytest do-it a=b a+=b a= -- . 2";

Deno.test("scriptOf reads plain words as the parser does", () => {
  const word = fc.oneof(
    fc.constantFrom(...`${KEYWORDS} ${OTHERS}`.split(" ")),
    fc.string({ unit: fc.constantFrom(..."a1_./:,=@+-"), maxLength: 4 }),
    fc.string({ maxLength: 2 }).filter((text) => !text.includes("\\")),
  );
  fc.assert(
    fc.property(fc.array(word, { minLength: 1, maxLength: 4 }), (words) => {
      // A line break sends it through the parser.
      assert.deepEqual(scriptOf(words.join(" "))?.commands, scriptOf(`\n${words.join(" ")}`)?.commands);
    }),
    { numRuns: 5000 },
  );
});
