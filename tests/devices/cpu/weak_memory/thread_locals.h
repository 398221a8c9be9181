/* The model's threads are coroutines, so the checked code keeps its thread-local variables in a section that
 * scheduler.c exchanges when it changes threads. Each checked source starts with this file. */
#pragma once

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming) */
#define _Thread_local __attribute__((section("model_locals")))
