// Shared by the helper's files. Every export returns a negated errno on failure, because errno itself
// does not survive the way back into JavaScript. Sizes and offsets are doubles, exact below 2^53.
#pragma once
#define _GNU_SOURCE
#include "posix.h"

#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

static inline int64_t or_errno(int64_t result) {
  return result < 0 ? -errno : result;
}

#define RETRYING(call) or_errno(TEMP_FAILURE_RETRY(call))
