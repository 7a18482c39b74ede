// What each program in tests/programs must give.
//
// verdict      "PASS", "FAIL <subject> <violation> at <crash point>", or "UNKNOWN <reason>"
// calls        the crash points' classes, where "a b*2" is "a b b"; a pattern, where the number varies
// inAnyOrder   the calls race, so only their numbers are fixed
// says         holds of the report as JSON; `omits` must not
// wrappers     what replaces all of the above under --observe wrappers
// withoutRoot  root's powers would hide the behaviour
// isProbed     the program, given "probe", says whether this machine can run it

const REPLACE = "open write rename", TEAR = "open write write";
const EMPTIED = { verdict: "FAIL a hybrid at 2", calls: "open write" };
const TORN = { verdict: "FAIL a hybrid at 3", calls: TEAR };
const REPLACED = { verdict: "PASS", calls: REPLACE };
const UNACCOUNTED = { verdict: "UNKNOWN state_changed_unaccounted", says: /project\/state/ };
const UNSEEN = { verdict: "UNKNOWN state_changed_without_ops", says: /state\/a/ };
const STORED = { verdict: "UNKNOWN unsupported_syscall_observed", says: /may have changed through a shared mapping/ };
const TRAPPED = { verdict: "PASS", says: /"stores":1,/, omits: /shared mappings/ };
const HELD = { verdict: "UNKNOWN state_not_quiescent", calls: `${REPLACE} open`, says: /daemon_lingers \(pid/ };
const LIBC_SPELLINGS = {
  program: "libc_spellings",
  verdict: "PASS",
  calls: "open*3 write*8 truncate*4 fsync*2 link*2 symlink*2 mkdir*2 open*5 unlink*2 rmdir*2 rename*3",
};
const IS_X86 = Deno.build.arch === "x86_64";

export const BEHAVIOURS = [
  { program: "rewrite_in_place", ...EMPTIED },
  { program: "replace_by_rename", ...REPLACED, omits: /other thread orders/ },

  // Threads and processes.
  {
    program: "threads_take_turns",
    verdict: "PASS",
    calls: "open*101 write*200 rename*100",
    inAnyOrder: true,
    says: /other thread orders/,
  },
  { program: "thread_tears", ...TORN },
  { program: "shared_position_moves", verdict: "PASS", calls: `${"open truncate write ".repeat(50)}rename` },
  { program: "children_overlap", verdict: "PASS", calls: "open*4 write*100", inAnyOrder: true },
  { program: "exit_while_threads_write", withoutRoot: true, verdict: "PASS", calls: /^open( write){240,}$/ },
  { program: "child_killed_amid_calls", withoutRoot: true, verdict: "PASS", calls: /^open( write){120,}$/ },
  { program: "descriptor_passed", ...TORN },
  { program: "leader_exits_first", ...EMPTIED },
  { program: "exec_from_thread", verdict: /^FAIL a hybrid at \d+$/, calls: /^open( write)+ open write$/ },
  { program: "vfork_child_writes", ...EMPTIED },
  { program: "spawn_opens_file", ...EMPTIED, wrappers: UNSEEN },
  { program: "signals_reach_target", ...REPLACED },
  { program: "job_control", verdict: "PASS", calls: `mkdir rmdir mkdir rmdir ${REPLACE}` },
  { program: "pipeline_commits_at_end_of_input", strategy: "rerun", verdict: "PASS", calls: `open write ${REPLACE}` },
  { program: "daemon_writes_late", ...EMPTIED },
  { program: "daemon_lingers", args: ["nothing"], verdict: "PASS", calls: HELD.calls, says: /which were killed/ },
  { program: "daemon_lingers", args: ["descriptor"], ...HELD },
  { program: "daemon_lingers", args: ["mapping"], ...HELD },
  { program: "daemon_lingers", args: ["hidden"], withoutRoot: true, ...HELD },
  { program: "daemon_outlives_its_leader", ...HELD, says: /outlived the operation/ },

  // Calls that block.
  { program: "splice_blocks", verdict: "PASS", calls: "open mkdir write rename" },
  { program: "splice_blocks_amid_chatter", verdict: "PASS", calls: "open fsync*50 write*50 rename", inAnyOrder: true },
  { program: "splice_restarts", verdict: "PASS", calls: "open write" },
  { program: "splice_is_interrupted", verdict: "PASS", calls: "open write" },
  { program: "sendfile_blocks", verdict: "PASS", calls: `open truncate ${REPLACE}` },
  { program: "sendfile_is_not_cut_short", verdict: "PASS", calls: `open write ${REPLACE}` },
  { program: "fifo_in_state", verdict: "PASS", calls: `open ${REPLACE}` },

  // Inodes, not paths.
  { program: "hard_link_from_outside", setup: "ln state/a outside/link", confirm: 0, ...TORN },
  { program: "hard_link_made_outward", verdict: "FAIL a hybrid at 4", calls: `link ${TEAR}` },
  { program: "symlink_into_state", verdict: "FAIL a hybrid at 4", calls: "open write open write" },
  { program: "symlink_out_of_state", verdict: "PASS", calls: `symlink ${REPLACE}`, says: /outside\/file/ },
  { program: "reopen_through_proc", args: ["/proc/self/fd"], ...EMPTIED },
  { program: "reopen_through_proc", args: ["/proc/thread-self/fd"], ...EMPTIED },
  { program: "reopen_through_proc", args: ["/dev/fd"], ...EMPTIED },
  { program: "directory_through_proc", verdict: "FAIL a missing at 4", calls: "open write unlink rename" },
  {
    program: "directory_descriptors",
    verdict: "FAIL a missing at 5",
    calls: "mkdir rename rename unlink rename rmdir fsync",
  },
  { program: "opened_outside_renamed_in", verdict: "FAIL a hybrid at 2", calls: "rename write" },
  { program: "renamed_in_while_written", verdict: "PASS", calls: /^rename( write)* open write rename$/ },
  { program: "write_to_replaced_file", verdict: "PASS", calls: `open ${REPLACE}` },
  { program: "write_to_unlinked_file", verdict: "PASS", calls: `open unlink ${REPLACE}` },
  { program: "write_to_other_name", verdict: "FAIL a hybrid at 5", calls: "link open unlink write write" },
  { program: "tmpfile_linked_in", verdict: "PASS", calls: "open link rename" },
  { program: "tmpfile_linked_in", args: ["early"], verdict: "FAIL a hybrid at 4", calls: "open link rename write" },
  { program: "rename_exchange", verdict: "PASS", calls: `${REPLACE} ${TEAR}` },
  { program: "rename_exchange_with_outside", verdict: "FAIL a hybrid at 3", calls: "open rename write" },
  { program: "rename_onto_same_file", verdict: "PASS", calls: `link rename rename ${REPLACE}` },
  { program: "subtree_renamed_in", verdict: "FAIL a hybrid at 7", calls: `link rename open write ${TEAR}` },
  { program: "subtree_renamed_out", verdict: "FAIL a hybrid at 7", calls: `mkdir open link rename ${TEAR}` },
  { program: "bind_mount_under_chroot", isProbed: true, ...TORN },
  { program: "state_renamed_away", verdict: /^FAIL \S+ missing at 2$/, calls: "rename rename" },
  { program: "state_exchanged", verdict: "PASS", calls: "rename open write" },
  { program: "state_removed_and_remade", verdict: "FAIL a missing at 2", calls: "unlink rmdir mkdir open write" },
  {
    program: "state_parent_renamed",
    verdict: /^FAIL \S+ missing at 2$/,
    calls: `rename rename ${REPLACE}`,
    confirm: 0,
  },

  // Spellings and results.
  LIBC_SPELLINGS,
  { ...LIBC_SPELLINGS, flags: ["-D_FILE_OFFSET_BITS=64"] },
  { ...LIBC_SPELLINGS, flags: ["-O2", "-D_FORTIFY_SOURCE=2"] },
  { ...LIBC_SPELLINGS, flags: ["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"] },
  { program: "kernel_spellings", verdict: "PASS", calls: "open write*3 rename" },
  { program: "legacy_spellings", ignore: !IS_X86, verdict: "PASS", calls: "open open rename", wrappers: UNSEEN },
  { program: "stdio_flushes", verdict: "FAIL a hybrid at 6", calls: "open write*3 open write" },
  { program: "stdio_other_streams", verdict: "FAIL a hybrid at 8", calls: `open write open write open ${TEAR} unlink` },
  { program: "stdio_reopened_while_written", verdict: "PASS", calls: "open*201 write*200", inAnyOrder: true },
  { program: "mkstemp_family", verdict: "PASS", calls: `open*4 mkdir ${REPLACE}` },
  { program: "short_write", verdict: "FAIL a hybrid at 3", calls: "open write*3" },
  { program: "pwrite_appends", verdict: "PASS", calls: "open write open write write" },
  {
    program: "failed_calls",
    verdict: "PASS",
    calls: `open*3 write truncate rename link unlink mkdir rmdir symlink symlink open ${REPLACE}`,
  },
  { program: "reads_locks_and_attributes", ...REPLACED },
  { program: "attribute_spellings", ...REPLACED, says: /"metadata_writes":"17 / },
  { program: "fallocate_punches_hole", verdict: "FAIL a hybrid at 4", calls: "open truncate truncate write" },
  {
    program: "large_sparse_file",
    setup: "truncate -s 1G state/sparse",
    verdict: "FAIL sparse hybrid at 3",
    calls: "open write truncate write truncate write",
  },
  {
    program: "names_are_bytes",
    setup: String.raw`echo old > "$(printf 'state/caf\351')"`,
    verdict: String.raw`FAIL caf\xe9 missing at 5`,
    calls: "mkdir open write unlink rename",
  },
  { program: "path_beyond_path_max", verdict: "PASS", calls: `mkdir*25 ${REPLACE}` },
  { program: "closes_every_descriptor", ...TORN },

  // What no stop shows.
  { program: "io_uring_is_denied", ...REPLACED, says: /io_uring_setup got ENOSYS/ },
  { program: "linux_aio", verdict: "UNKNOWN unsupported_syscall_observed", says: /Linux AIO/, wrappers: UNACCOUNTED },
  { program: "posix_aio", ...EMPTIED, wrappers: UNACCOUNTED },
  {
    program: "int_0x80",
    ignore: !IS_X86,
    isProbed: true,
    verdict: "UNKNOWN unsupported_syscall_observed",
    says: /foreign ABI/,
    wrappers: UNACCOUNTED,
  },
  { program: "open_by_handle", isProbed: true, ...UNSEEN },
  {
    program: "raw_calls_leave_no_trace",
    verdict: "FAIL a missing at 4",
    calls: "open write rename rename",
    wrappers: UNACCOUNTED,
  },
  {
    program: "raw_calls_leave_no_trace",
    args: ["replace"],
    verdict: "FAIL a missing at 4",
    calls: `open write rename rename ${REPLACE}`,
    wrappers: UNACCOUNTED,
  },
  {
    program: "raw_write_is_covered_up",
    verdict: "FAIL a hybrid at 3",
    calls: `open write ${REPLACE}`,
    wrappers: UNACCOUNTED,
  },

  // Shared mappings.
  { program: "mapping_changes_judged_file", ...TRAPPED, calls: "open", wrappers: { ...STORED, calls: "open" } },
  { program: "mapping_torn_at_a_stop", verdict: "FAIL a hybrid at 2", calls: "open fsync" },
  {
    program: "mapping_fills_temporary",
    ...TRAPPED,
    calls: "open truncate rename",
    wrappers: { verdict: "PASS", calls: "open truncate rename", says: /shared mappings: / },
  },
  { program: "mapping_renamed_in", ...TRAPPED, calls: "rename", wrappers: { ...STORED, calls: "rename" } },
  { program: "mapping_punches_hole", ...STORED, calls: "open" },
  { program: "mapping_is_private", verdict: "PASS", calls: `open ${REPLACE}`, omits: /shared mappings/ },
  { program: "mapping_made_writable", verdict: "FAIL a hybrid at 2", calls: "open fsync" },
  {
    program: "mapping_made_writable",
    setup: "truncate -s 8M state/a",
    verdict: "FAIL a hybrid at 2",
    calls: "open fsync",
  },
  { program: "mapping_stays_read_only", verdict: "PASS", calls: "open write", omits: /shared mappings/ },
  { program: "mapping_is_long_gone", verdict: "PASS", calls: `open unlink ${REPLACE}`, omits: /mappings: [^"]*\ba\b/ },
  {
    program: "mapping_in_closed_directory",
    withoutRoot: true,
    verdict: "PASS",
    calls: `mkdir open truncate ${REPLACE}`,
  },

  // Permissions, and how a program is built and started.
  { program: "not_dumpable", withoutRoot: true, ...EMPTIED },
  { program: "closed_permissions", withoutRoot: true, verdict: "FAIL a hybrid at 7", calls: `mkdir ${TEAR} ${TEAR}` },
  {
    program: "symlink_into_state",
    setup: "chmod 111 symlink_into_state",
    // In a namespace of its own, an ordinary user sees into such a process.
    inPlace: true,
    withoutRoot: true,
    verdict: "UNKNOWN unresolvable_path",
    wrappers: { verdict: "FAIL a hybrid at 4", calls: "open write open write" },
  },
  { program: "rewrite_in_place", flags: ["-fsanitize=address"], ...EMPTIED },
  { program: "thread_tears", flags: ["-fsanitize=thread"], ...TORN },
  { program: "rewrite_in_place", flags: ["-fsanitize=leak"], ...EMPTIED },
  { program: "rewrite_in_place", flags: ["-static"], ...EMPTIED, wrappers: { verdict: "UNKNOWN no_shim_marker" } },
  { program: "cleared_environment", ...EMPTIED, wrappers: UNSEEN },
];
