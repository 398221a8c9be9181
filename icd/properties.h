/* Lists of names and values that end with 0. */
#pragma once

#include "icd/validate.h"

struct property {
    cl_properties name;
    cl_properties bits;  /* that a value may have */
    cl_properties value; /* keeps what the caller put there unless it is given */
    bool is_given;
};

/* Fills in the properties that the list has. One that is unknown, repeated or has other bits gives `error`.
 * The list may be NULL. */
cl_int properties_parse(cl_context context, const cl_properties *list, struct property *known,
                        size_t known_count, cl_int error);

/* Returns the length of the list with its final 0, or 0 for NULL. */
size_t properties_copy(cl_properties *to, const cl_properties *list);
