// V8 compiles a function at its first call, and Deno fills its code cache before anything has been called. So every
// start would compile the same functions again. A function expression in parentheses is compiled with its script, and
// is cached with it, so this rewrites the chosen functions into that form.
import type {
  AnyNode,
  AssignmentProperty,
  ClassBody,
  Function as FunctionNode,
  FunctionDeclaration,
  FunctionExpression,
  MethodDefinition,
  Property,
} from "acorn";
import { holds, programOf, spliced } from "./syntax.ts";

/** In characters. */
const SHORT_CONSTRUCTOR = 80;

/** `chosen` holds the offset at which each function ends. A few rare forms stay as they are. */
export function compilingEagerly(script: string, chosen: ReadonlySet<number>): string {
  /** For each enclosing class, innermost first: what each of its private names has become. */
  const privateNames: Map<string, string>[] = [];

  const inside = (node: AnyNode, start?: number): string =>
    spliced(script, node, (child) => rewritten(child, node), start);

  const isChosenMethod = (member: MethodDefinition | Property | AssignmentProperty): boolean =>
    chosen.has(member.end) && !member.computed && member.key.type !== "Literal" &&
    script.slice(member.key.start, member.key.end) !== "__proto__" && !holds(member, needsItsPlace);
  const canMove = (member: AnyNode): member is MethodDefinition =>
    member.type === "MethodDefinition" && member.kind !== "set" && isChosenMethod(member);

  const asExpression = (node: FunctionNode & AnyNode): string =>
    `(${node.async ? "async " : ""}function${node.generator ? "*" : ""}${inside(node, node.id?.end)})`;

  // A class's method cannot stand in parentheses, so a static block defines it. A constructor calls such a method.
  const classBody = (body: ClassBody): string => {
    const names = new Map<string, string>(), definitions: string[] = [], suffix = `$${body.start.toString(36)}`;
    for (const member of body.body) {
      if (member.type === "StaticBlock" || member.key.type !== "PrivateIdentifier") continue;
      const { name } = member.key;
      if (canMove(member) && !testsBrand(body, name)) names.set(name, `$${name}${suffix}`);
      else if (!names.has(name)) names.set(name, `#${name}`);
    }
    privateNames.unshift(names);
    const members = body.body.flatMap((member) => {
      if (!canMove(member)) return rewritten(member, body);
      const isConstructor = member.kind === "constructor",
        name = isConstructor ? suffix : rewritten(member.key, member);
      if (name.startsWith("#") || (isConstructor && !gainsByMoving(member))) return inside(member);
      const descriptor = member.kind === "get" ? "get" : "writable:true,value";
      definitions.push(
        `Object.defineProperty(this${member.static ? "" : ".prototype"},"${name}",` +
          `{configurable:true,${descriptor}:${asExpression(member.value)}})`,
      );
      const list = member.value.params.map((_, index) => `$${index}`).join();
      return isConstructor ? `constructor(${list}){return this.${name}(${list})}` : [];
    });
    privateNames.shift();
    return `{${definitions.length ? `static{${definitions.join(";")}}` : ""}${members.join(";")}}`;
  };

  // A declaration can be called from above, so its expression comes first in the body.
  const withHoisted = (body: AnyNode & { body: AnyNode[] }, start: number): string => {
    const hoisted = new Set<AnyNode>(
      body.body.filter(({ type, end }) => type === "FunctionDeclaration" && chosen.has(end)),
    );
    return [...hoisted as Set<FunctionDeclaration>].map((node) => `var ${node.id.name}=${asExpression(node)};`).join(
      "",
    ) +
      spliced(script, body, (child) => hoisted.has(child) ? ";" : rewritten(child, body), start);
  };

  const rewritten = (node: AnyNode, parent: AnyNode): string => {
    if (node.type === "ClassBody") return classBody(node);
    if (node.type === "PrivateIdentifier") return privateNames.find((names) => names.has(node.name))!.get(node.name)!;
    if (!chosen.has(node.end)) return inside(node);
    if (node.type === "BlockStatement" && "params" in parent) return `{${withHoisted(node, node.start + 1)}`;
    if (node.type === "Property" && node.method && isChosenMethod(node)) {
      return `${inside(node.key)}:${asExpression(node.value as FunctionExpression)}`;
    }
    // Parentheses do nothing for an async arrow function.
    if (node.type === "ArrowFunctionExpression" && node.async && !holds(node, needsItsPlace)) {
      const body = rewritten(node.body, node), parameters = node.params.map((one) => rewritten(one, node));
      const text = `(async function(${parameters}){${node.expression ? `return(${body})}` : body.slice(1)})`;
      return holds(node, ({ type }) => type === "ThisExpression") ? `((...$all)=>${text}.apply(this,$all))` : text;
    }
    const isExpression = node.type === "ArrowFunctionExpression" ||
      (node.type === "FunctionExpression" && script[node.start] !== "(");
    return isExpression ? `(${inside(node)})` : inside(node);
  };

  return withHoisted(programOf(script), 0);
}

/** The constructor that is left in its place is still compiled late, and passes on only the named parameters. */
function gainsByMoving({ value: { start, end, params } }: MethodDefinition): boolean {
  return end - start > SHORT_CONSTRUCTOR && params.at(-1)?.type !== "RestElement";
}

/** `super`, `new.target` and `arguments` would mean something else in another kind of function. */
function needsItsPlace(node: AnyNode): boolean {
  return node.type === "Super" || (node.type === "MetaProperty" && node.meta.name === "new") ||
    (node.type === "Identifier" && node.name === "arguments");
}

/** `#name in object` means something else for a public name. */
function testsBrand(body: ClassBody, name: string): boolean {
  return holds(
    body,
    (node) => node.type === "BinaryExpression" && node.left.type === "PrivateIdentifier" && node.left.name === name,
  );
}
