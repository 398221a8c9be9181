/* Asks the driver about kernels, for both forms of `weft explain`. */
#pragma once

#include "cli/driver.h"
#include "cli/listing.h"

/* A device with a context of its own. Its objects last until the command exits. */
struct explainer {
    struct driver driver;
    cl_device_id device;
    cl_context context;
    cl_program
        program; /* The file that is explained. It is NULL for a program's kernels, or if the build failed. */
    char message[1024]; /* Why the last failed call failed. */
};

struct explainer *explainer_create(struct driver driver, cl_device_id device);

/* Sets the environment so that the driver, which is not loaded yet, lists the CPU and the devices of this
 * kind. A kind is a value of --device, and NULL leaves the choice to WEFT_DEVICES. */
void explainer_list_devices(const char *kind);

/* Returns the first device of this kind, or the default one for NULL. Ends the command if
 * there is none. */
cl_device_id explainer_find_device(struct driver driver, const char *kind);

/* Fills in the device and the code of a kernel that has a name, and either a saved variant or a kernel in
 * explainer->program. A GPU's kernel gets its remarks from `cpu`, and has none if that is NULL. `local_size`
 * may be NULL. On failure explainer->message has the reason. */
bool explainer_explain(const struct explainer *explainer, const struct explainer *cpu,
                       const size_t *local_size, struct explained_kernel *kernel);
