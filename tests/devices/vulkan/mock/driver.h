/* What the files of the mock share. */
#pragma once

#include "base/common.h"
#include "mock.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

extern struct mock_state mock_state;

/* Whether MOCK_VULKAN has the word. */
bool poses_as(const char *word);

/* Counts a call that may run out of memory, and returns whether it is to fail. */
bool must_fail(void);

/* A function that the mock replaces. `next` receives lavapipe's. */
struct hook {
    const char *name;
    PFN_vkVoidFunction replacement, *next;
};

/* Defines the replacement `name`, whose body follows, and the pointer next_NAME to lavapipe's function. */
#define REPLACE(type, name, ...)     \
    static PFN_vk##name next_##name; \
    static type name(__VA_ARGS__)
#define HOOK(name) {"vk" #name, (PFN_vkVoidFunction)(name), (PFN_vkVoidFunction *)&next_##name}

/* Each list ends with a NULL name. */
extern const struct hook property_hooks[], device_hooks[];
