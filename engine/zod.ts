// Named in full, here alone, because a project that imports mod.ts does not see this one's import map.
export * as z from "npm:zod@4.6.7/mini";
