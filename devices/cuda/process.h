/* Shares CUDA with the application's process: keeps threads out of the driver in a forked child and during
 * an exit. */
#pragma once

#include "base/common.h"

/* Registers the handlers for fork and exit. Called once, when the driver has started. */
void process_guard(void);

/* Registers the exit handler again, so that it runs before any that the driver has registered since. */
void process_renew_guard(void);

/* Whether this is a forked child, in which CUDA cannot be used. */
bool process_is_forked(void);

/* process_is_exiting says that the driver is about to shut down. process_is_closing says so too, but only
 * to threads other than the exiting one, which may no longer use the driver. */
bool process_is_exiting(void);
bool process_is_closing(void);

/* These two enclose every use of the driver, and may nest. The thread must not use the driver if the first
 * returns false. Between them, its calls do not disturb a graph that the application is capturing. */
bool process_enter_driver(void);
void process_leave_driver(void);

/* These two enclose the time from the enqueue of a launch until another thread has compiled its code. An exit
 * waits for that, and the first returns false once an exit has begun. */
bool process_begin_deferral(void);
void process_end_deferral(void);

/* These also enclose every call that may run the driver's PTX assembler, and do not nest. Optional work is
 * work that the application does not wait for; it is refused earlier in an exit. */
bool process_enter_assembler(bool is_optional);
void process_leave_assembler(void);
