/* What a checked kernel and the host tell each other. This file is read both as C and as OpenCL C. */
#pragma once

#include "base/integers.h"

/* ---- The end of the argument block ---- */

/* Where a pointer argument points within its object, how large that is, and how much of it may be written. */
struct check_argument {
    uint64_t offset, size, writable_size;
    uint64_t place; /* of a local argument in the dynamic local memory */
};

/* An object of unknown extent is taken to be nearly all of memory, with the pointer in its middle. */
#define CHECK_UNKNOWN_OFFSET (1UL << 62)
#define CHECK_UNKNOWN_SIZE (1UL << 63)

/* The slots that follow the arguments of a checked kernel. If `report` is zero, so is the rest, and the
 * launch reports nothing. */
struct check_slots {
    uint64_t report;        /* address */
    uint64_t shadow_offset; /* in the dynamic local memory, after the arguments */
    struct check_argument arguments[];
};

#define CHECK_SLOTS_SIZE(argument_count) \
    (sizeof(struct check_slots) + (argument_count) * sizeof(struct check_argument))

/* ---- The shadow of a group: two words for each work-item, then up to two for each local byte ---- */

enum { CHECK_SHADOW_ENTRY_SIZE = 16 };

/* A stamp records one access to local memory in 64 bits. Each field is named here by its lowest bit. */
enum check_stamp_field {
    STAMP_DETAIL = 0,
    STAMP_LINE = 10, /* 0 if it is too large */
    STAMP_IS_ATOMIC = 25,
    STAMP_WORK_ITEM = 26, /* the linear local id */
    STAMP_SUB_EPOCH = 38, /* the sub-group barriers passed within the epoch */
    STAMP_EPOCH = 44,     /* 1 more than the barriers passed */
    STAMP_END = 64,
};

#define STAMP_LARGEST(field, next) ((1UL << ((next) - (field))) - 1)
#define STAMP_GET(stamp, field, next) ((stamp) >> (field) & STAMP_LARGEST(field, next))

/* ---- Reports ---- */

enum check_access { CHECK_READS = 1, CHECK_WRITES = 2, CHECK_IS_ATOMIC = 4, CHECK_IS_COPY = 8 };

/* A checked place in the code. Followed by the name of its file and the text of its line, each with a NUL. */
struct check_site {
    uint32_t number, line;
    uint32_t access; /* enum check_access */
    uint32_t text_size;
};

/* The kinds of fault. Each comment says what check_record.detail holds for that kind. */
enum check_fault {
    CHECK_OUTSIDE, /* the size of the access */
    CHECK_UNINITIALIZED,
    CHECK_RACE_WITH_WRITE, /* the other access's stamp */
    CHECK_RACE_WITH_READ,  /* the other access's stamp */
    CHECK_DIVERGENCE,      /* the linear local id of a work-item that is missing */
    CHECK_ZERO_DIVISOR,
    CHECK_FAULT_COUNT,
};

enum {
    CHECK_COUNTERS = 8192,
    CHECK_RECORDS = 128,
    CHECK_NAME_SIZE = 64,
    CHECK_FILE_SIZE = 256,
    CHECK_LINE_SIZE = 256
};

/* The first fault of a kind at a site. */
struct check_record {
    uint32_t fault, counter, line, access;
    uint64_t work_item[3];
    uint64_t offset, size, detail;
    char name[CHECK_NAME_SIZE];
    char text[CHECK_FILE_SIZE + CHECK_LINE_SIZE];
};

/* What a launch reports. The host zeroes it. `record_count` also counts the records that did not fit. */
struct check_report {
    uint64_t record_count;
    uint64_t counters[CHECK_COUNTERS];
    struct check_record records[CHECK_RECORDS];
};
