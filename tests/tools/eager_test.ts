import assert from "node:assert/strict";
import { compilingEagerly } from "../../tools/packaging/eager.ts";
import { scratchTest } from "../support/scratch.ts";

const everyFunctionOf = (script) => new Set(Array.from({ length: script.length + 1 }, (_, offset) => offset));

/** Each is a script whose default export is what it found. */
const SCRIPTS = {
  "a declaration that is called above itself":
    "const a = f(); function f() { return g(); } function g() { return f.name; } export default a",
  "async functions and generators":
    `async function f() { return 1; } function* g() { yield 2; } async function* h() { yield 3; }
    export default [await f(), ...g(), ...await Array.fromAsync(h())]`,
  "expressions and their names":
    `const a = () => 1, b = function () {}, c = function own(n) { return n ? own(n - 1) : "end"; };
    export default [a.name, b.name, c(2), ((x) => (y) => x + y)(1)(2), new function () { this.x = 1; }().x]`,
  "an object's methods":
    "const x = 1, o = { x, m() { return this.x; }, get g() { return 2; }, f: () => 3, __proto__() {} }; export default [o.m(), o.g, o.f(), Object.keys(o)]",
  "a declaration in a function":
    "function f(a) { return [g(), ...h()]; function g() { return a; } function* h() { yield h.name; } } export default f(1)",
  "async arrow functions":
    `const o = { x: 1, m() { return Promise.all([(async (a, { b } = { b: this.x }) => ({ a, b }))(2), (async () => { return arguments[0]; })()]); } };
    export default [await o.m(3), await (async (a) => (a, a + 1))(1), await (async (...all) => { return all; })(1, 2)]`,
  "long constructors": `class A { #x = 1; y = this.#x + 1;
      constructor(a, { b } = { b: "the default of a parameter, which is long enough to be moved" }) { this.z = [a, b, this.#x, this.y]; } }
    class B extends A { constructor(...all) { super(...all); this.name = new.target.name + " is long enough too, but has to stay"; } }
    class C { constructor(a) { if (a) return { other: "an object in place of the new one, which a constructor may return" }; } }
    export default [new A(0), new B(1, { b: 2 }), new C(1), new C(0) instanceof C]`,
  "methods that a static field calls":
    `class A { static one = new A().m(); m() { return 1; } async n() { return 2; } *o() { yield 3; } }
    const keys = []; for (const key in new A()) keys.push(key);
    export default [A.one, await new A().n(), ...new A().o(), keys, Object.getOwnPropertyNames(A.prototype).sort()]`,
  "a method that calls super":
    `class A { m() { return "a"; } } class B extends A { m() { return (() => super.m())() + "b"; } }
    export default new B().m()`,
  "private methods of one name in related classes":
    `class A { x = this.#m(); #m() { return "a"; } of(other) { return other?.#m(); } }
    class B extends A { #m() { return "b"; } own() { return this.#m(); } }
    export default [new B(), new B().own(), new A().of(new B()), new A().of() ?? "none"]`,
  "a nested class that hides one private name and sees another": `class A { #m() { return 1; } #n() { return 2; }
      make() { const a = this; return new class { #m = 3; all() { return [this.#m, a.#n()]; } }().all().concat(this.#m()); } }
    export default new A().make()`,
  "a test of a private name":
    "class A { #m() {} static is(x) { return #m in x; } } export default [A.is(new A()), A.is({})]",
  "accessors and odd keys": `class A { #v = 1
      get #p() { return this.#v; } set #p(v) { this.#v = v; } static #s() { return 4; } "a b"() { return 5; } [Symbol.iterator]() { return [6].values(); }
      get() { this.#p++; return [this.#p, A.#s(), this["a b"](), ...this]; } }
    export default new A().get()`,
};

for (const [name, script] of Object.entries(SCRIPTS)) {
  Deno.test(`a script gives the same once it compiles eagerly: ${name}`, async () => {
    const eager = compilingEagerly(script, everyFunctionOf(script));
    const resultOf = async (text) =>
      JSON.stringify((await import(`data:text/javascript;base64,${btoa(text)}`)).default);
    assert.notEqual(eager, script);
    assert.equal(await resultOf(eager), await resultOf(script));
  });
}

scratchTest("V8 compiles the chosen functions with their script, and no others", async (s) => {
  const part = (name) =>
    `function ${name}Declared() {} const ${name}Arrow = () => {};
    const ${name}Async = async () => {}; (() => { function ${name}Inner() {} ${name}Inner(); })(), ${name}Async();
    class ${name} { ${name}Method() {} #${name}Private() {} run() { this.#${name}Private(); } }
    ${name}Declared(), ${name}Arrow(), new ${name}().${name}Method(), new ${name}().run();\n`;
  s.write({ "a.js": compilingEagerly(part("hot") + part("cold"), everyFunctionOf(part("hot"))) });
  const flags = "--v8-flags=--log-function-events,--logfile=v8.log,--no-logfile-per-isolate";
  await s.run([Deno.execPath(), "run", "--no-code-cache", flags, "a.js"]);
  const late = s.read("v8.log").match(/(?<=^function,parse-function,.*)(hot|cold)[A-Z]\w+/gm);
  assert.deepEqual(late, ["coldInner", "coldAsync", "coldDeclared", "coldArrow", "coldMethod", "coldPrivate"]);
});
