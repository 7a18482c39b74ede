// Walking and rewriting the syntax tree of a script.
import { type AnyNode, parse, type Program } from "acorn";

export function programOf(script: string): Program {
  return parse(script, { ecmaVersion: "latest", sourceType: "module" });
}

/** In the order of the source. */
export function childrenOf(node: AnyNode): AnyNode[] {
  return Object.values(node).flat().filter((value): value is AnyNode => typeof value?.type === "string")
    .sort((a, b) => a.start - b.start || b.end - a.end);
}

export function holds(node: AnyNode, isWanted: (node: AnyNode) => boolean): boolean {
  return isWanted(node) || childrenOf(node).some((child) => holds(child, isWanted));
}

/** The node's text from `start` on, with `textOf` in place of each child. */
export function spliced(script: string, node: AnyNode, textOf: (child: AnyNode) => string, start = node.start): string {
  let text = "", position = start;
  for (const child of childrenOf(node)) {
    if (child.start < position) continue;
    text += script.slice(position, child.start) + textOf(child);
    position = child.end;
  }
  return text + script.slice(position, node.end);
}
