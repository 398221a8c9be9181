/* Shares the vendors' drivers with the application's process: keeps threads out of them in a forked child and
 * during an exit. One guard covers all drivers. */
#pragma once

#include "devices/device.h"

/* Registers the handlers for fork and exit. A back end calls this once, when its driver has started. */
void process_guard(void);

/* Registers the exit handler again, so that it runs before any that the driver has registered since. */
void process_renew_guard(void);

/* For a driver whose own threads cannot outlive its exit handlers: `function` waits, for a limited time,
 * until they are idle. An exit calls it after stopping the tuner, and again after closing the driver. */
void process_drain_at_exit(void (*function)(void));

/* Whether this is a forked child, in which no driver can be used. */
bool process_is_forked(void);

/* process_is_exiting says that the driver is about to shut down. process_is_closing says so too, but only
 * to threads other than the exiting one, which may no longer use the driver. */
bool process_is_exiting(void);
bool process_is_closing(void);

/* These two enclose every use of the driver, and may nest. The thread must not use the driver if the first
 * returns false. */
bool process_enter_driver(void);
void process_leave_driver(void);

/* These two enclose the time from the enqueue of a launch until another thread has compiled its code. An exit
 * waits for that, and the first returns false once an exit has begun. The second implements `end_deferral`
 * of struct device_functions. */
bool process_begin_deferral(void);
void process_end_deferral(struct device *device);

/* These also enclose every call that may run the driver's compiler, and do not nest. Optional work is
 * work that the application does not wait for; it is refused earlier in an exit. */
bool process_enter_compiler(bool is_optional);
void process_leave_compiler(void);
