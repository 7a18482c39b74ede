// A page's script and style: unpacked in a bundle, built in a checkout.
import { checkoutRoot } from "../../ffi/build.ts";
import { unpackText } from "../../ffi/packed.ts";
import { type Assets, BASE_STYLE, embeddedPages, type PageName, PAGES } from "./pages.ts";

export function assetsOf(page: PageName): Promise<Assets> {
  const packed = embeddedPages[page];
  return packed ? unpackText(packed).then(JSON.parse) : buildAssets(page);
}

export async function buildAssets(page: PageName): Promise<Assets> {
  const root = checkoutRoot(), { entry, style } = PAGES[page], decoder = new TextDecoder();
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["bundle", "--quiet", "--minify", "--frozen", "--platform", "browser", entry],
    cwd: root,
  }).output();
  if (!success) throw new Error(`Cannot build the page "${page}": ${decoder.decode(stderr).trim()}`);
  return {
    script: decoder.decode(stdout),
    style: [BASE_STYLE, style].map((path) => Deno.readTextFileSync(`${root}/${path}`)).join(""),
  };
}
