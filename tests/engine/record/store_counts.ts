// How many stores each program in tests/programs/stores makes.

export const STORES = {
  handles_own_faults: 2,
  stores_past_the_end: 1,
  blocks_faults: 2,
  stores_in_a_handler: 2,
  protects_its_mapping: 3,
  moves_its_mapping: 3,
  forks_with_a_mapping: 4,
  stores_from_threads: 400,
  reads_into_a_mapping: 6,
  read_is_interrupted: 3,
  waits_on_a_futex: 3,
  spans_two_pages: 1,
  is_stopped_and_continued: 600,
};

export const X86_STORES = { copies_with_rep: 3 + 130 + 2 };
