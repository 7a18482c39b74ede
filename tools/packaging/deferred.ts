// V8 creates every function at the top of a script, and Deno reads each from its code cache, whether or not it will
// run. What is inside a function costs nothing until that is called. So what only a dynamic import needs moves into
// chunks, which are functions that the import calls first. The imports of the profiled runs count as static ones.
import type { AnyNode, ArrowFunctionExpression, CallExpression, Identifier } from "acorn";
import { childrenOf, programOf, spliced } from "./syntax.ts";

/** A statement at the top of the script, or one variable of such a statement. */
interface Definition {
  node: AnyNode;
  /** What it defines. Undefined where it must run at the start, since it may have an effect. */
  name?: string;
}

/** How the bundler writes `import()`, up to the function that runs the module and returns its exports. */
const IMPORT = "Promise.resolve().then";

/**
 * `script` is minified, so that no name at its top is used again inside a function. `ran` holds the offset at which
 * each function ends that a profiled run has called.
 */
export function deferringUnused(script: string, ran: ReadonlySet<number>): string {
  const definitions = definitionsOf(script), byName = Map.groupBy(definitions, ({ name }) => name);
  const source = (node: AnyNode): string => script.slice(node.start, node.end);
  const loaders = new Map<AnyNode, Definition[]>();
  const usedBy = (node: AnyNode): Definition[] => {
    if (node.type === "Identifier") return byName.get(node.name) ?? [];
    const loader = loaderOf(script, node);
    if (loader && !ran.has(loader.end)) return loaders.set(loader, usedBy(loader)), [];
    return childrenOf(node).flatMap((child) => isPropertyName(child, node) ? [] : usedBy(child));
  };
  const uses = new Map(definitions.map((one) => [one, usedBy(one.node)]));
  const reachedFrom = (first: Definition[]): Set<Definition> => {
    const reached = new Set(first);
    for (const one of reached) uses.get(one)!.forEach((used) => reached.add(used));
    return reached;
  };
  const atStart = reachedFrom(byName.get(undefined)!);
  const needs = new Map([...loaders].map(([loader, used]) => [loader, reachedFrom(used)]));

  // A chunk holds what the same imports need.
  const importsOf = (one: Definition): string => [...needs.values()].map((needed) => +needed.has(one)).join("");
  const chunks = [...Map.groupBy(definitions.filter((one) => !atStart.has(one)), importsOf).values()];
  const chunkOf = new Map(chunks.flatMap((chunk, index) => chunk.map((one) => [one, index])));
  const shared = new Set([
    ...[...loaders.values()].flat(),
    ...definitions.flatMap((one) => uses.get(one)!.filter((used) => chunkOf.get(used) !== chunkOf.get(one))),
  ].flatMap((one) => atStart.has(one) ? [] : one.name));

  const textOf = (node: AnyNode): string => {
    if (!needs.has(node)) return spliced(script, node, textOf);
    const wanted = new Set([...needs.get(node)!].flatMap((one) => chunkOf.get(one) ?? []));
    return `()=>($define([${[...wanted]}]),(${source(node)})())`;
  };
  const statementOf = ({ node, name }: Definition): string => {
    if (!shared.has(name)) return `${node.type === "VariableDeclarator" ? "var " : ""}${textOf(node)};`;
    return `${node.type === "FunctionDeclaration" ? `${name}=` : ""}${textOf(node)};`;
  };
  return `var ${["$chunks", ...shared]};$chunks=[${
    chunks.map((chunk) => `function(){${chunk.map(statementOf).join("")}}`)
  }];` +
    "function $define(wanted){for(const index of wanted)$chunks[index]?.(),$chunks[index]=null}" +
    definitions.filter((one) => atStart.has(one)).map(statementOf).join("") +
    script.slice(definitions.at(-1)!.node.end);
}

function definitionsOf(script: string): Definition[] {
  return programOf(script).body.flatMap((node): Definition[] => {
    if (node.type === "FunctionDeclaration") return [{ node, name: node.id.name }];
    if (node.type !== "VariableDeclaration" || node.kind !== "var") return [{ node, name: exportedBy(node) }];
    return node.declarations.map((node) => ({
      node,
      name: node.id.type === "Identifier" && (!node.init || isInert(node.init)) ? node.id.name : undefined,
    }));
  });
}

/** An empty object for a module's exports, or what holds the module's statements until it is imported. */
function isInert(node: AnyNode): boolean {
  if (node.type === "ObjectExpression") return !node.properties.length;
  return node.type === "ArrowFunctionExpression" ? !node.params.length : isCallWith(node, "ArrowFunctionExpression");
}

/** The object that a statement such as `export(object, { name: () => name })` fills. */
function exportedBy(node: AnyNode): string | undefined {
  if (node.type !== "ExpressionStatement" || !isCallWith(node.expression, "Identifier", "ObjectExpression")) return;
  const [object, getters] = node.expression.arguments;
  const isGetter = (one: AnyNode): boolean => childrenOf(one).at(-1)!.type === "ArrowFunctionExpression";
  return childrenOf(getters).every(isGetter) ? (object as Identifier).name : undefined;
}

function isCallWith(node: AnyNode, ...types: AnyNode["type"][]): node is CallExpression {
  return node.type === "CallExpression" && node.callee.type === "Identifier" &&
    String(node.arguments.map(({ type }) => type)) === String(types);
}

function loaderOf(script: string, node: AnyNode): ArrowFunctionExpression | undefined {
  if (node.type !== "CallExpression" || node.callee.end - node.callee.start !== IMPORT.length) return;
  const [loader] = node.arguments;
  return script.startsWith(IMPORT, node.start) && loader?.type === "ArrowFunctionExpression" ? loader : undefined;
}

function isPropertyName(node: AnyNode, parent: AnyNode): boolean {
  if (!("computed" in parent) || parent.computed) return false;
  return node === ("key" in parent ? parent.key : parent.property);
}
