/* The entry points that the Vulkan loader calls. They load lavapipe, and put the mock's hooks in its place.
 */
#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct mock_state mock_state;

bool poses_as(const char *word)
{
    const char *words = getenv("MOCK_VULKAN");
    return words && strstr(words, word);
}

bool must_fail(void)
{
    return atomic_fetch_sub(&mock_state.calls_until_failure, 1) == 1;
}

static void *lavapipe_symbol(const char *name)
{
    void *library = dlopen(LAVAPIPE, RTLD_NOW | RTLD_LOCAL);
    return library ? dlsym(library, name) : NULL;
}

static PFN_vkVoidFunction hooked(const char *name, PFN_vkVoidFunction next);

REPLACE(PFN_vkVoidFunction, GetDeviceProcAddr, VkDevice device, const char *name)
{
    return hooked(name, next_GetDeviceProcAddr(device, name));
}

/* A hook without `next` is a function that lavapipe lacks. */
static PFN_vkVoidFunction hooked(const char *name, PFN_vkVoidFunction next)
{
    static const struct hook own[] = {HOOK(GetDeviceProcAddr), {0}};
    const struct hook *const lists[] = {own, property_hooks, device_hooks};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct hook *hook = lists[i]; hook->name; hook++)
            if (!strcmp(hook->name, name) && (next || !hook->next)) {
                if (hook->next)
                    *hook->next = next;
                return hook->replacement;
            }
    return next;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    VkResult (*next)(uint32_t *) = (VkResult (*)(uint32_t *))lavapipe_symbol(__func__);
    return next ? next(version) : VK_ERROR_INCOMPATIBLE_DRIVER;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    static PFN_vkGetInstanceProcAddr next;
    if (!next)
        next = (PFN_vkGetInstanceProcAddr)lavapipe_symbol(__func__);
    return next ? hooked(name, next(instance, name)) : NULL;
}
