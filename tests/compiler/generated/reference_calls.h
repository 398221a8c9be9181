/* What a kernel compiled for the host may ask of reference.c. Read as C and as OpenCL C. */
#pragma once

enum id {
    GLOBAL_ID,
    GLOBAL_OFFSET,
    LOCAL_ID,
    LOCAL_SIZE,
    GROUP_ID,
    MEMBER,
    SUB_GROUP_ID,
    LANE,
    SUB_GROUP_SIZE
};
enum party { ACTIVE_LANES, SUB_GROUP, WORK_GROUP, NOBODY };

unsigned long reference_id(enum id id, unsigned dimension);

/* A work-item's place in the source is a path: the calls and the rounds of loops that it is in, then its own
 * site. Sites are numbered in the order of the source. This sets one step of the path, and ends it there. */
void reference_place(int depth, unsigned site);
void reference_next_round(int depth);
int reference_depth(void);

/* Waits for the rest of the party, each of whom brings a value. */
void reference_meet(enum party party, unsigned long value);
/* Of the last meeting. `who` counts from the start of the sub-group or work-group that met. */
int reference_came(unsigned long who);
unsigned long reference_value(unsigned long who);
