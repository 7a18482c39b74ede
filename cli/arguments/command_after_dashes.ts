// Whether what follows "--" is a command to explore, or configs, which may stand there too.
import { CONFIGS, isDirectory } from "../../engine/api/suite/members.ts";
import { textIfReadable } from "../../engine/define/text_file.ts";
import type { Arguments } from "./arguments.ts";

export function commandAfterDashes({ afterDashes }: Arguments): string[] | undefined {
  return afterDashes?.length && !namesConfigs(afterDashes[0]) ? afterDashes : undefined;
}

function namesConfigs(word: string): boolean {
  if (word.endsWith(CONFIGS.extension)) return true;
  if (isProgram(word)) return false;
  return isDirectory(word) || CONFIGS.counts("", textIfReadable(word), true);
}

function isProgram(word: string): boolean {
  const places = word.includes("/") ? [word] : (Deno.env.get("PATH") ?? "").split(":").map((top) => `${top}/${word}`);
  return places.some((path) => {
    try {
      const { isFile, mode } = Deno.statSync(path);
      return isFile && (mode! & 0o111) !== 0;
    } catch {
      return false;
    }
  });
}
