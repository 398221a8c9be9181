/* The functions of reference.c that a kernel's host build calls. This file is both C and OpenCL C. */
#pragma once

enum id {
    GLOBAL_ID,
    GLOBAL_OFFSET,
    LOCAL_ID,
    LOCAL_SIZE,
    GROUP_ID,
    LOCAL_LINEAR_ID,
    SUB_GROUP_ID,
    LANE,
    SUB_GROUP_SIZE
};
enum scope { SCOPE_ACTIVE_LANES, SCOPE_SUB_GROUP, SCOPE_WORK_GROUP, SCOPE_NONE };

unsigned long reference_id(enum id id, unsigned dimension);

/* A work-item's position in the source is a path: the calls and loop iterations that it is in, then its own
 * site. Sites are numbered in the order of the source. reference_place sets the entry at `depth`, and ends
 * the path there. */
void reference_place(int depth, unsigned site);
void reference_next_round(int depth);
int reference_depth(void);

/* Contributes `value` to a collective call, and waits for the other work-items of the scope. */
void reference_collective(enum scope scope, unsigned long value);
/* These return whether a work-item took part in the last collective call, and what it contributed. `who`
 * counts from the start of the sub-group or work-group. */
int reference_took_part(unsigned long who);
unsigned long reference_value(unsigned long who);
