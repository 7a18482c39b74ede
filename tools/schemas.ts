// `deno task schemas`: writes schemas/ from the zod schemas.
import { FORMATS } from "../cli/arguments/grammar.ts";
import { schemaText } from "./schemas/generate.ts";
import { ROOT, runTask } from "./task.ts";

await runTask("schemas", {}, async () => {
  for (const format of FORMATS) {
    await Deno.writeTextFile(`${ROOT}/schemas/${format}.schema.json`, schemaText(format));
    console.log(`Wrote schemas/${format}.schema.json`);
  }
});
