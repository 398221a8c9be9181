/* Reads property lists. */
#include "icd/properties.h"

#include <inttypes.h>
#include <string.h>

cl_int properties_parse(cl_context context, const cl_properties *list, struct property *known,
                        size_t known_count, cl_int error)
{
    for (; list && list[0]; list += 2) {
        struct property *property = known;
        while (property < known + known_count && property->name != list[0])
            property++;
        if (property == known + known_count)
            return refuse(context, error, "there is no property 0x%04" PRIX64 " here", list[0]);
        if (property->is_given)
            return refuse(context, error, "property 0x%04" PRIX64 " is given twice", list[0]);
        if (list[1] & ~property->bits)
            return refuse(context, error, "property 0x%04" PRIX64 " cannot be 0x%" PRIx64, list[0], list[1]);
        property->value = list[1];
        property->is_given = true;
    }
    return CL_SUCCESS;
}

size_t properties_copy(cl_properties *to, const cl_properties *list)
{
    if (!list)
        return 0;
    size_t length = 1;
    while (list[length - 1])
        length += 2;
    memcpy(to, list, length * sizeof *list);
    return length;
}
