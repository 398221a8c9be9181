/* The one writer behind all clGet*Info calls. */
#pragma once

#include "icd/validate.h"

/* The last three parameters of a query, and the context to report errors to, which may be NULL. */
struct info {
    cl_context context;
    size_t capacity;
    void *value;
    size_t *size;
};

cl_int info_bytes(struct info out, const void *data, size_t size);
cl_int info_text(struct info out, const char *text);
cl_int info_uint(struct info out, cl_uint value);   /* It also serves cl_int, cl_bool and the enumerations. */
cl_int info_ulong(struct info out, cl_ulong value); /* It also serves the bit fields. */
cl_int info_size(struct info out, size_t value);
cl_int info_pointer(struct info out, const void *value);

/* Answers with a list of enumerations that has `value` alone, or is empty. */
cl_int info_list_of_one(struct info out, bool has_value, cl_uint value);

/* Answers with `text`, and frees it. */
cl_int info_take_text(struct info out, struct bytes *text);

/* These answer with a list that ends in a NULL name: as names separated by spaces, or as an array of
 * cl_name_version. */
cl_int info_names(struct info out, const struct capability *list);
cl_int info_names_with_versions(struct info out, const struct capability *list);

/* Validates the room for an answer of `size` bytes, which the caller then writes if out.value is not NULL. */
cl_int info_reserve(struct info out, size_t size);

/* Refuses a name that the query does not have. */
cl_int info_unknown(struct info out, cl_uint name);
