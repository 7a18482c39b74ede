import { openLazily } from "./lazy_library.ts";
import { type NativeParts, nativeParts } from "./native_parts.ts";

const COMMON = {
  se_open: { parameters: ["i32", "buffer", "i32", "i32"], result: "i32" },
  se_close: { parameters: ["i32"], result: "i32" },
  se_stat: { parameters: ["i32", "buffer", "i32", "buffer"], result: "i32" },
  se_birth_time: { parameters: ["i32", "buffer"], result: "f64" },
  se_read_link: { parameters: ["i32", "buffer", "buffer", "i32"], result: "i32" },
  se_list: { parameters: ["i32", "buffer", "f64"], result: "f64" },
  se_read: { parameters: ["i32", "buffer", "i32", "f64"], result: "i32" },
  se_write: { parameters: ["i32", "buffer", "i32", "f64"], result: "i32" },
  se_resize: { parameters: ["i32", "f64"], result: "i32" },
  se_seek_extent: { parameters: ["i32", "f64", "i32"], result: "f64" },
  se_make_directory: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  se_make_symlink: { parameters: ["i32", "buffer", "buffer"], result: "i32" },
  se_make_special: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  se_link: { parameters: ["i32", "buffer", "i32", "buffer", "i32"], result: "i32" },
  se_rename: { parameters: ["i32", "buffer", "i32", "buffer", "i32"], result: "i32" },
  se_remove: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  se_set_mode: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  se_set_owner: { parameters: ["i32", "buffer", "u32", "u32"], result: "i32" },
  se_set_times: { parameters: ["i32", "buffer", "buffer"], result: "i32" },
  se_get_xattr: { parameters: ["i32", "buffer", "buffer", "i32"], result: "i32" },
  se_set_xattr: { parameters: ["i32", "buffer", "buffer", "i32"], result: "i32" },
  se_sync: { parameters: ["i32", "i32"], result: "i32" },
  se_try_lock: { parameters: ["i32", "i32"], result: "i32" },
  se_error_text: { parameters: ["i32", "buffer", "i32"], result: "i32" },

  se_output_open: { parameters: ["buffer", "i32", "i32"], result: "pointer" },
  se_output_progress: { parameters: ["pointer", "buffer"], result: "void" },
  se_output_copy: { parameters: ["pointer", "buffer", "i32"], result: "void" },
  se_output_take: { parameters: ["pointer", "buffer"], result: "i32" },
  se_output_close: { parameters: ["pointer"], result: "void" },
  se_spawn_keeper: { parameters: ["buffer", "pointer", "i32", "buffer"], result: "i32" },
  se_hang_up: { parameters: ["i32"], result: "i32" },
  se_reap: { parameters: ["i32"], result: "i32" },
  se_try_reap: { parameters: ["i32"], result: "i32" },
  se_kill: { parameters: ["i32", "i32"], result: "i32" },
  se_poll: { parameters: ["buffer", "i32", "i32"], result: "i32" },
  se_poll_in_background: { name: "se_poll", parameters: ["buffer", "i32", "i32"], result: "i32", nonblocking: true },
  se_environment: { parameters: ["buffer", "i32"], result: "i32" },

  se_channel_listen: { parameters: ["buffer"], result: "i32" },
  se_channel_accept: { parameters: ["i32", "buffer"], result: "i32" },
  se_channel_receive: { parameters: ["i32", "buffer", "i32", "buffer"], result: "i32" },
  se_channel_answer: { parameters: ["i32", "i32"], result: "i32" },
  se_descriptor_state: { parameters: ["i32", "buffer"], result: "void" },
} as const;

const LINUX = {
  se_is_procfs: { parameters: ["i32"], result: "i32" },
  se_start_reading: { parameters: ["i32"], result: "i32" },
  se_read_files: { parameters: ["i32", "buffer", "i32", "buffer", "buffer", "i32"], result: "i32" },
  se_mark_recent: { parameters: ["i32", "buffer", "i32", "i64", "buffer"], result: "void" },
  se_create_files: { parameters: ["buffer", "buffer", "i32", "buffer"], result: "void", nonblocking: true },
  se_remove_files: { parameters: ["buffer"], result: "void" },
  se_mapped_files: { parameters: ["buffer", "i32"], result: "i32" },
  se_lease: { parameters: ["i32", "i32"], result: "i32" },
  se_open_watcher: { parameters: [], result: "i32" },
  se_watch: { parameters: ["i32", "buffer"], result: "i32" },
  se_trace_begin: { parameters: ["i32", "i32"], result: "i32" },
  se_trace_end: { parameters: [], result: "void" },
  se_trace_wait: { parameters: ["buffer"], result: "void" },
  se_trace_resume: { parameters: ["i32", "i32", "i32"], result: "i32" },
  se_trace_set_result: { parameters: ["i32", "i32", "i32"], result: "i32" },
  se_trace_swap_argument: { parameters: ["i32", "i32", "buffer"], result: "i32" },
  se_trace_swap_word: { parameters: ["i32", "f64", "buffer"], result: "i32" },
  se_trace_frame: { parameters: ["i32", "buffer"], result: "i32" },
  se_step_instruction: { parameters: ["i32", "i32"], result: "i32" },
  se_step_protect: { parameters: ["i32", "f64", "f64", "f64", "i32", "i32"], result: "i32" },
  se_step_call: { parameters: ["i32", "i32", "buffer"], result: "void" },
  se_step_rewind: { parameters: ["i32", "i32", "f64"], result: "i32" },
  se_step_halt: { parameters: ["i32"], result: "i32" },
  se_step_hide_interrupt: { parameters: ["i32"], result: "void" },
  se_step_block_faults: { parameters: ["i32", "i32"], result: "i32" },
  se_step_refused_address: { parameters: ["i32"], result: "f64" },
  se_page_size: { parameters: [], result: "i32" },
  se_read_blocks: { parameters: ["i32", "buffer", "i32", "buffer", "i32"], result: "i32" },
  se_read_memory: { parameters: ["i32", "f64", "buffer", "i32"], result: "i32" },
} as const;

const MACOS = {
  se_mount_points: { parameters: ["buffer", "i32"], result: "i32" },
  se_family: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  se_process_name: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  se_writable_files: { parameters: ["i32", "buffer", "i32"], result: "i32" },
} as const;

type Symbols = typeof COMMON & typeof LINUX & typeof MACOS;
type Functions = Deno.DynamicLibrary<Symbols>["symbols"];

/** What the helper exports on one system. The other system's functions are typed, but absent. */
export function symbolsFor(os: string): Symbols {
  return { ...COMMON, ...os === "darwin" ? MACOS : LINUX } as Symbols;
}

let library: { symbols: Functions; close(): void } | undefined;
let users = 0;

/** The helper's functions. Only for use inside {@link withHelper}. */
export function helper(): Functions {
  if (!library) throw new Error("The native helper is not loaded");
  return library.symbols;
}

/** Keeps the helper loaded while `use` runs, and no longer: `Deno.test` counts an open library as a leak. */
export async function withHelper<T>(use: (parts: NativeParts) => T | Promise<T>): Promise<T> {
  const parts = await nativeParts();
  library ??= openLazily(parts.helper, symbolsFor(Deno.build.os));
  users++;
  try {
    return await use(parts);
  } finally {
    if (--users === 0) {
      library.close();
      library = undefined;
    }
  }
}

/** For a process that will use it again and again. */
export function keepHelperLoaded(): void {
  users++;
}

const inUse = new Set<unknown>();

/** Keeps `buffers` from the garbage collector while a call on another thread uses them. */
export function holding<T>(buffers: object, call: Promise<T>): Promise<T> {
  inUse.add(buffers);
  return call.finally(() => inUse.delete(buffers));
}
