/* The build options of other vendors' drivers, which applications pass to Weft too. */
#pragma once

#include "base/common.h"

enum vendor_option_kind {
    VENDOR_OPTION_UNKNOWN,
    VENDOR_OPTION_SYNONYM,            /* It means the same as one of Weft's own options. */
    VENDOR_OPTION_IGNORED,            /* It concerns only that vendor's hardware, binaries or tools. */
    VENDOR_OPTION_IGNORED_WITH_VALUE, /* The same, and the next word is its value. */
};

struct vendor_option {
    enum vendor_option_kind kind;
    const char *synonym;
};

struct vendor_option vendor_option_find(const char *word);
