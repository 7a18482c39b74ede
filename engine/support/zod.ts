// Only the parts in use: a whole namespace would put all of zod, with every language's messages, in the bundle.
export * as z from "./zod_parts.ts";
