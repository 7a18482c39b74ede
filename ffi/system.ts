export const IS_MACOS = Deno.build.os === "darwin";
export const OWN_UID = Deno.uid();
