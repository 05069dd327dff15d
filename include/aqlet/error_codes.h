/* The table of error codes, from which C's constants and C++'s Errc are made. docs/errors.md gives the causes.
 *
 * A row has the C++ name, the C name after AQLET_ERROR_, the number, the printed name, the command's exit status, and
 * whether a kernel goes on after the finding. A number never changes; a new code takes the next free one.
 */
#ifndef AQLET_ERROR_CODES_H
#define AQLET_ERROR_CODES_H

/* clang-format off */
#define AQLET_ERROR_CODES(X)                                                                 \
  X(invalid_argument,        INVALID_ARGUMENT,         1, "invalid-argument",        2, 0)   \
  X(io_error,                IO_ERROR,                 2, "io-error",                2, 0)   \
  X(bad_file,                BAD_FILE,                 3, "bad-file",                2, 0)   \
  X(limit_exceeded,          LIMIT_EXCEEDED,           4, "limit-exceeded",          2, 0)   \
  X(no_such_kernel,          NO_SUCH_KERNEL,           5, "no-such-kernel",          2, 0)   \
  X(no_such_symbol,          NO_SUCH_SYMBOL,           6, "no-such-symbol",          2, 0)   \
  X(no_matching_target,      NO_MATCHING_TARGET,       7, "no-matching-target",      2, 0)   \
  /* A launch was refused. Nothing was submitted, and the queue stays usable. */             \
  X(argument_count,          ARGUMENT_COUNT,          20, "argument-count",          2, 0)   \
  X(argument_size,           ARGUMENT_SIZE,           21, "argument-size",           2, 0)   \
  X(argument_type,           ARGUMENT_TYPE,           22, "argument-type",           2, 0)   \
  X(argument_value,          ARGUMENT_VALUE,          23, "argument-value",          2, 0)   \
  X(lds_limit,               LDS_LIMIT,               24, "lds-limit",               2, 0)   \
  X(lds_alignment,           LDS_ALIGNMENT,           25, "lds-alignment",           2, 0)   \
  X(lds_missing,             LDS_MISSING,             26, "lds-missing",             2, 0)   \
  X(block_limit,             BLOCK_LIMIT,             27, "block-limit",             2, 0)   \
  X(grid_limit,              GRID_LIMIT,              28, "grid-limit",              2, 0)   \
  X(non_uniform_grid,        NON_UNIFORM_GRID,        29, "non-uniform-grid",        2, 0)   \
  X(private_limit,           PRIVATE_LIMIT,           30, "private-limit",           2, 0)   \
  /* Work that was submitted went wrong. */                                                  \
  X(lds_out_of_bounds,       LDS_OUT_OF_BOUNDS,       40, "lds-out-of-bounds",       1, 1)   \
  X(lds_race,                LDS_RACE,                41, "lds-race",                1, 1)   \
  X(lds_uninitialised,       LDS_UNINITIALISED,       42, "lds-uninitialised",       1, 1)   \
  X(global_out_of_bounds,    GLOBAL_OUT_OF_BOUNDS,    43, "global-out-of-bounds",    1, 0)   \
  X(private_out_of_bounds,   PRIVATE_OUT_OF_BOUNDS,   44, "private-out-of-bounds",   1, 0)   \
  X(trap,                    TRAP,                    45, "trap",                    1, 0)   \
  X(timeout,                 TIMEOUT,                 46, "timeout",                 1, 0)   \
  X(memory_fault,            MEMORY_FAULT,            47, "memory-fault",            1, 0)   \
  X(queue_error,             QUEUE_ERROR,             48, "queue-error",             1, 0)   \
  X(unsupported_service,     UNSUPPORTED_SERVICE,     49, "unsupported-service",     1, 0)   \
  X(register_out_of_bounds,  REGISTER_OUT_OF_BOUNDS,  50, "register-out-of-bounds",  1, 0)   \
  X(missing_wait,            MISSING_WAIT,             51, "missing-wait",            1, 1)   \
  X(missing_nop,             MISSING_NOP,              52, "missing-nop",             1, 1)   \
  X(barrier_mismatch,        BARRIER_MISMATCH,         53, "barrier-mismatch",        1, 1)   \
  X(global_race,             GLOBAL_RACE,              54, "global-race",             1, 1)   \
  X(stale_read,              STALE_READ,               55, "stale-read",              1, 1)   \
  X(launch_race,             LAUNCH_RACE,              56, "launch-race",             1, 1)   \
  X(global_uninitialised,    GLOBAL_UNINITIALISED,     57, "global-uninitialised",    1, 1)   \
  X(leak,                    LEAK,                     58, "leak",                    1, 1)   \
  /* The device or its runtime cannot do it. */                                              \
  X(no_such_device,          NO_SUCH_DEVICE,          60, "no-such-device",          3, 0)   \
  X(unsupported_instruction, UNSUPPORTED_INSTRUCTION, 61, "unsupported-instruction", 3, 0)   \
  X(unsupported,             UNSUPPORTED,             62, "unsupported",             2, 0)   \
  X(out_of_memory,           OUT_OF_MEMORY,           63, "out-of-memory",           2, 0)   \
  X(driver_error,            DRIVER_ERROR,            64, "driver-error",            3, 0)   \
  X(forked,                  FORKED,                  65, "forked",                  2, 0)
/* clang-format on */

#endif
