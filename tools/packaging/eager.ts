// V8 compiles a function at its first call, and Deno fills its code cache before anything has been called. So every
// start would compile the same functions again. A function expression in parentheses is compiled with its script, and
// is cached with it, so this rewrites the chosen functions into that form.
import {
  type AnyNode,
  type AssignmentProperty,
  type ClassBody,
  type Function as FunctionNode,
  type FunctionExpression,
  type MethodDefinition,
  parse,
  type Property,
} from "acorn";

/** `chosen` holds the offset at which each function ends. Constructors and a few rare forms stay as they are. */
export function compilingEagerly(script: string, chosen: ReadonlySet<number>): string {
  const program = parse(script, { ecmaVersion: "latest", sourceType: "module" });
  const hoisted: string[] = [];
  /** For each enclosing class, innermost first: what each of its private names has become. */
  const privateNames: Map<string, string>[] = [];

  const isChosenMethod = (member: MethodDefinition | Property | AssignmentProperty): boolean =>
    chosen.has(member.end) && !member.computed && member.key.type !== "Literal" &&
    script.slice(member.key.start, member.key.end) !== "__proto__" &&
    !holds(member, ({ type }) => type === "Super");
  const canMove = (member: AnyNode): member is MethodDefinition =>
    member.type === "MethodDefinition" && ["method", "get"].includes(member.kind) && isChosenMethod(member);

  const spliced = (node: AnyNode, start = node.start): string => {
    let text = "", position = start;
    for (const child of childrenOf(node)) {
      if (child.start < position) continue;
      text += script.slice(position, child.start) + rewritten(child, node);
      position = child.end;
    }
    return text + script.slice(position, node.end);
  };

  const asExpression = (node: FunctionNode & AnyNode): string =>
    `(${node.async ? "async " : ""}function${node.generator ? "*" : ""}${spliced(node, node.id?.end)})`;

  // A class's method cannot stand in parentheses. An empty one keeps its place, and a static block then replaces it.
  const classBody = (body: ClassBody): string => {
    const names = new Map<string, string>(), replacements: string[] = [];
    for (const member of body.body) {
      if (member.type === "StaticBlock" || member.key.type !== "PrivateIdentifier") continue;
      const { name } = member.key;
      if (canMove(member) && !testsBrand(body, name)) names.set(name, `$${name}$${body.start.toString(36)}`);
      else if (!names.has(name)) names.set(name, `#${name}`);
    }
    privateNames.unshift(names);
    const members = body.body.map((member) => {
      if (!canMove(member)) return rewritten(member, body);
      const name = rewritten(member.key, member);
      if (name.startsWith("#")) return rewritten(member, body);
      const owner = member.static ? "this" : "this.prototype", isGetter = member.kind === "get";
      replacements.push(
        `Object.defineProperty(${owner},"${name}",{${isGetter ? "get" : "value"}:${asExpression(member.value)}})`,
      );
      return `${member.static ? "static " : ""}${isGetter ? "get " : ""}${name}(){}`;
    });
    privateNames.shift();
    return `{${replacements.length ? `static{${replacements.join(";")}}` : ""}${members.join(";")}}`;
  };

  const rewritten = (node: AnyNode, parent: AnyNode): string => {
    if (node.type === "ClassBody") return classBody(node);
    if (node.type === "PrivateIdentifier") return privateNames.find((names) => names.has(node.name))!.get(node.name)!;
    if (!chosen.has(node.end)) return spliced(node);
    if (node.type === "FunctionDeclaration" && parent === program) {
      return hoisted.push(`var ${node.id!.name}=${asExpression(node)};`), ";";
    }
    if (node.type === "Property" && node.method && isChosenMethod(node)) {
      return `${spliced(node.key)}:${asExpression(node.value as FunctionExpression)}`;
    }
    const isExpression = node.type === "ArrowFunctionExpression" ||
      (node.type === "FunctionExpression" && script[node.start] !== "(");
    return isExpression ? `(${spliced(node)})` : spliced(node);
  };

  const rest = spliced(program, 0);
  return hoisted.join("") + rest;
}

/** In the order of the source. */
function childrenOf(node: AnyNode): AnyNode[] {
  return Object.values(node).flat().filter((value): value is AnyNode => typeof value?.type === "string")
    .sort((a, b) => a.start - b.start || b.end - a.end);
}

function holds(node: AnyNode, isWanted: (node: AnyNode) => boolean): boolean {
  return isWanted(node) || childrenOf(node).some((child) => holds(child, isWanted));
}

/** `#name in object` means something else for a public name. */
function testsBrand(body: ClassBody, name: string): boolean {
  return holds(
    body,
    (node) => node.type === "BinaryExpression" && node.left.type === "PrivateIdentifier" && node.left.name === name,
  );
}
