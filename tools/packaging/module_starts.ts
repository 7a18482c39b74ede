// The bundler runs each module's statements through one shared wrapper. A start calls that over a thousand times, so V8
// would stop to optimise it. This gives each module a function that replaces itself with a built-in one instead.
import type { AnyNode } from "acorn";
import { programOf, spliced } from "./syntax.ts";

/** The bundler's `__esm`, minified. */
const WRAPPER = /var ([\w$]+)=\((\w),(\w)\)=>\(\)=>\(\2&&\(\3=\2\(\2=0\)\),\3\)/;

export function startingModulesDirectly(script: string): string {
  const wrapper = WRAPPER.exec(script)?.[1];
  if (!wrapper) throw new Error("The bundler wraps modules in a new way: update tools/packaging/module_starts.ts");
  const textOf = (node: AnyNode): string => {
    if (node.type === "Program" || node.type === "VariableDeclaration") return spliced(script, node, textOf);
    const call = node.type === "VariableDeclarator" && node.init?.type === "CallExpression" ? node.init : undefined;
    const [start] = call?.callee.type === "Identifier" && call.callee.name === wrapper ? call.arguments : [];
    if (start?.type !== "ArrowFunctionExpression" || start.async) return script.slice(node.start, node.end);
    const name = script.slice(node.start, call!.start - 1);
    return `${name}=()=>{${name}=Boolean;${script.slice(start.body.start + 1, start.body.end)}`;
  };
  return textOf(programOf(script));
}
