/* Shares CUDA with the host process: keeps threads out of it in a forked child and during an exit. */
#pragma once

#include "base/common.h"

/* Registers the handlers for fork and exit. Called once, when the driver has started. */
void process_guard(void);

/* Registers the exit handler again, so that it runs before any that the driver has registered since. */
void process_renew_guard(void);

/* CUDA does not survive a fork. */
bool process_is_forked(void);

/* Whether the driver is about to shut down, and whether another thread is the one that exits. */
bool process_is_exiting(void);
bool process_is_closing(void);

/* These enclose every use of the driver, and may nest. The thread must stay out if the first returns false.
 * In between, its calls do not disturb a graph that the host is capturing. */
bool process_enter_driver(void);
void process_leave_driver(void);

/* These also enclose every call that may run the driver's PTX assembler, and do not nest. Optional work is
 * work that the application does not wait for; it is refused earlier in an exit. */
bool process_enter_assembler(bool is_optional);
void process_leave_assembler(void);
