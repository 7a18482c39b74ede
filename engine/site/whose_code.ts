// Tells the program's own code from the rest, by the names of modules, source files and symbols.
import type { Bytes } from "../../ffi/bytes.ts";
import type { Owner } from "../journal/stack.ts";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

const INTERPRETER = anyOf(
  /\/(python|pypy|perl|ruby|php|lua|luajit|tclsh|guile|node|nodejs|deno|bun|java|dotnet|beam\.smp|R)[-\d.]*[dmt]?$/,
  /\/((ba|da|a|z|k|mk|c|tc|fi)?sh|busybox|[gmn]?awk)$/,
);

const RUNTIME_MODULE = anyOf(
  /\/(ld-[^/]*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+|c\+\+abi|[alt]san|ubsan)(-[\d.]+)?)\.so[.\d]*$/,
  /\/lib(c\.musl-|clang_rt\.|std-[\da-f]{16}\.so|python\d|perl\.so|ruby[-.]|node\.so|lua(jit)?[-\d.]|jvm\.so)[^/]*$/,
);

const SYSTEM_LIBRARY = /^(\/usr)?\/lib(64)?\//;

const RUNTIME_SOURCE = anyOf(
  /^\/usr\/(include|lib\/gcc|lib\/llvm[^/]*)\//,
  /\/include\/c\+\+\/|\/sysroot\/usr\/include\/|\/lib\/(gcc|clang)\/.*\/include\//,
  /^\/rustc\/|^\/rust\/deps\/|(^|\/)library\/(std|core|alloc)\/src\//,
  /(^|\/)(glibc(-\d[^/]*)?|musl(-\d[^/]*)?|sysdeps|libio|nptl|csu|stdio-common|zig\/(libc|std))\//,
  /(^|\/)(libstdc\+\+-v3|libgcc|libsanitizer|libcxx|libcxxabi|compiler-rt)\//,
);

const DEPENDENCY_SOURCE = /\/registry\/src\/[^/]+-[\da-f]{16}\/|\/git\/checkouts\/|^\/usr\/local\/include\//;

const RUNTIME_SYMBOL = anyOf(
  // C++: namespace std, by name or by one of its abbreviations.
  /^_ZZ?N?[KVRO]*(S[tabsiod]|9__gnu_cxx|10__cxxabiv1|\d+__(sanitizer|[almt]san))/,
  // Rust's first mangling, then its second, in which the first crate named is the function's.
  /^_ZN(3std|4core|5alloc|\d+_\$LT\$(\$RF\$|mut\$u20\$)*(std|core|alloc)\.\.)/,
  /^_R(?:(?!Cs).)*Cs[\da-zA-Z]*_(3std|4core|5alloc)/,
  // C reserves these names for its implementation.
  /^_(?![ZR])[_A-Z]|^_start$/,
);

export function isInterpreter(executable: Bytes): boolean {
  return INTERPRETER.test(executable);
}

export function ownerOfLibrary(path: Bytes): Owner {
  return RUNTIME_MODULE.test(path) ? "runtime" : SYSTEM_LIBRARY.test(path) ? "dependency" : "program";
}

export function ownerOfSource(file: string): Owner {
  return RUNTIME_SOURCE.test(file) ? "runtime" : DEPENDENCY_SOURCE.test(file) ? "dependency" : "program";
}

export function isRuntimeSymbol(symbol: string): boolean {
  return RUNTIME_SYMBOL.test(symbol);
}

/** A linked-in C library has plain names such as `write` too, but none of these. */
export function isBeyondLibc(symbol: string): boolean {
  return /^_[ZR]|^main$/.test(symbol);
}

/** Above this is only the `main` that rustc writes. */
export function isRustStartUp(symbol: string): boolean {
  return /3std2rt\d+lang_start/.test(symbol);
}
