/* Parses property lists: pairs of a name and a value, ending with 0. */
#pragma once

#include "icd/validate.h"

struct property {
    cl_properties name;
    cl_properties bits;  /* The bits that a value may have. */
    cl_properties value; /* The caller's default, unless the list gives a value. */
    bool is_given;
};

/* Fills in the `known` properties that the list has. One that is unknown, is repeated or has other bits gives
 * `error`. The list may be NULL. */
cl_int properties_parse(cl_context context, const cl_properties *list, struct property *known,
                        size_t known_count, cl_int error);

/* Copies a list. Returns its length with the final 0, or 0 if it is NULL. */
size_t properties_copy(cl_properties *to, const cl_properties *list);
