export const IS_MACOS = Deno.build.os === "darwin";
