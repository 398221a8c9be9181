/* Memory and semaphores that Vulkan has exported as file descriptors. */
#pragma once

#include "devices/cuda/gpu.h"

/* These implement the functions of the same names in struct device_functions. */
enum device_status cuda_import_memory(struct device *device, int descriptor, uint64_t size,
                                      struct device_memory *memory);
void cuda_free_imported_memory(struct device *device, uint64_t size, struct device_memory memory);
enum device_status cuda_import_semaphore(struct device *device, int descriptor,
                                         struct device_semaphore *semaphore);
void cuda_destroy_semaphore(struct device *device, struct device_semaphore *semaphore);

cu_result semaphore_issue_wait(cu_stream stream, struct device_semaphore *semaphore);
cu_result semaphore_issue_signal(cu_stream stream, struct device_semaphore *semaphore);
