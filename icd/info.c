/* The one writer behind all clGet*Info calls. */
#include "icd/info.h"

#include <string.h>

cl_int info_reserve(struct info out, size_t size)
{
    if (out.value && out.capacity < size)
        return refuse(out.context, CL_INVALID_VALUE, "the answer takes %zu bytes, but there is room for %zu",
                      size, out.capacity);
    if (out.size)
        *out.size = size;
    return CL_SUCCESS;
}

cl_int info_bytes(struct info out, const void *data, size_t size)
{
    TRY(info_reserve(out, size));
    if (out.value && size)
        memcpy(out.value, data, size);
    return CL_SUCCESS;
}

cl_int info_text(struct info out, const char *text)
{
    return info_bytes(out, text, strlen(text) + 1);
}

cl_int info_uint(struct info out, cl_uint value)
{
    return info_bytes(out, &value, sizeof value);
}

cl_int info_list_of_one(struct info out, bool has_value, cl_uint value)
{
    return info_bytes(out, &value, has_value ? sizeof value : 0);
}

cl_int info_ulong(struct info out, cl_ulong value)
{
    return info_bytes(out, &value, sizeof value);
}

cl_int info_size(struct info out, size_t value)
{
    return info_bytes(out, &value, sizeof value);
}

cl_int info_pointer(struct info out, const void *value)
{
    return info_bytes(out, &value, sizeof value);
}

cl_int info_take_text(struct info out, struct bytes *text)
{
    cl_int status = text->failed ? refuse_no_memory(out.context) : info_text(out, bytes_text(text));
    bytes_free(text);
    return status;
}

cl_int info_names(struct info out, const struct capability *list)
{
    struct bytes text = {0};
    for (; list->name; list++)
        bytes_print(&text, "%s%s", text.size ? " " : "", list->name);
    return info_take_text(out, &text);
}

cl_int info_names_with_versions(struct info out, const struct capability *list)
{
    size_t count = 0;
    while (list[count].name)
        count++;
    TRY(info_reserve(out, count * sizeof(cl_name_version)));
    for (size_t i = 0; out.value && i < count; i++) {
        cl_name_version entry = {.version = list[i].version};
        strncpy(entry.name, list[i].name, sizeof entry.name - 1);
        memcpy((char *)out.value + i * sizeof entry, &entry, sizeof entry);
    }
    return CL_SUCCESS;
}

cl_int info_unknown(struct info out, cl_uint name)
{
    return refuse(out.context, CL_INVALID_VALUE, "there is no query 0x%04X here", name);
}
