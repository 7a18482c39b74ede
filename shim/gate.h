// What gate.c needs of each system.
#pragma once
#include "shim.h"

// Called once, by the shim's constructor. A wrapper may run before it.
void prepare_gate(void);
int is_libc_ready(void);

// Whether this thread is inside a gated call.
int holds_gate(void);
void set_holds_gate(int holds);

uint64_t thread_id(void);
int open_handle(const char *directory);
