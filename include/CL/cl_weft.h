/* The OpenCL API as Weft implements it: the system's OpenCL headers, the declarations that older versions of
 * them lack, and Weft's own extension. Include this file before any other OpenCL header. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>

/* Older system headers declare an earlier revision of cl_khr_command_buffer, whose functions and structure
 * differ. These macros hide those declarations, and the current ones follow below. Newer headers derive
 * three more macros from CL_NO_PROTOTYPES, which would hide the functions of headers included later. */
#pragma push_macro("CL_NO_PROTOTYPES")
#pragma push_macro("CL_NO_EXTENSION_PROTOTYPES")
#pragma push_macro("CL_NO_ICD_DISPATCH_EXTENSION_PROTOTYPES")
#pragma push_macro("CL_NO_NON_ICD_DISPATCH_EXTENSION_PROTOTYPES")
#define CL_ENABLE_BETA_EXTENSIONS
#define CL_NO_PROTOTYPES
#define cl_mutable_dispatch_config_khr cl_mutable_dispatch_config_of_system_khr
#include <CL/cl_ext.h>
#undef cl_mutable_dispatch_config_khr
#pragma pop_macro("CL_NO_PROTOTYPES")
#pragma pop_macro("CL_NO_EXTENSION_PROTOTYPES")
#pragma pop_macro("CL_NO_ICD_DISPATCH_EXTENSION_PROTOTYPES")
#pragma pop_macro("CL_NO_NON_ICD_DISPATCH_EXTENSION_PROTOTYPES")

#ifndef CL_VERSION_3_1
cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                                         const size_t *global_work_offset, const size_t *global_work_size,
                                         size_t *suggested_local_work_size);
#endif

#ifndef CL_ICD2_TAG_KHR
#define CL_ICD2_TAG_KHR ((intptr_t)0x4F50454E434C3331)
#endif // NOLINTNEXTLINE(readability-redundant-declaration): older headers declare the first function too.
cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms);
void *clIcdGetFunctionAddressForPlatformKHR(cl_platform_id platform, const char *func_name);
cl_int clIcdSetPlatformDispatchDataKHR(cl_platform_id platform, void *dispatch_data);

#ifndef cl_khr_spirv_queries
#define CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR 0x12B9
#define CL_DEVICE_SPIRV_EXTENSIONS_KHR 0x12BA
#define CL_DEVICE_SPIRV_CAPABILITIES_KHR 0x12BB
#endif

#ifndef cl_khr_kernel_clock
#define CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR 0x1076
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR (1 << 0)
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR (1 << 1)
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR (1 << 2)
#endif

#ifndef cl_ext_float_atomics
#define CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT 0x4231
#define CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT 0x4232
#define CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT 0x4233
#define CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT (1 << 0)
#define CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT (1 << 1)
#define CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT (1 << 2)
#define CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT (1 << 16)
#define CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT (1 << 17)
#define CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT (1 << 18)
#endif

#ifndef cl_ext_buffer_device_address
typedef cl_ulong cl_mem_device_address_ext;
#define CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT 0x5000
#define CL_MEM_DEVICE_ADDRESS_EXT 0x5001
#define CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT 0x5002
#endif
cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint arg_index,
                                      cl_mem_device_address_ext arg_value);

#ifndef CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR
#define CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR 0x2053
#define CL_SEMAPHORE_DEVICE_HANDLE_LIST_END_KHR 0
#endif

#ifndef CL_MEM_DEVICE_HANDLE_LIST_KHR
#define CL_MEM_DEVICE_HANDLE_LIST_KHR 0x2051
#define CL_MEM_DEVICE_HANDLE_LIST_END_KHR 0
#endif

#ifndef CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR
#define CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR 0x2052
#endif

#ifndef CL_SEMAPHORE_EXPORTABLE_KHR
#define CL_SEMAPHORE_EXPORTABLE_KHR 0x2054
#endif

#ifndef CL_MEM_IMMUTABLE_EXT
#define CL_MEM_IMMUTABLE_EXT (1 << 6)
#endif

/* The queries of cl_nv_device_attribute_query that the Khronos headers do not list. */
#define CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV 0x4007
#define CL_DEVICE_PCI_BUS_ID_NV 0x4008
#define CL_DEVICE_PCI_SLOT_ID_NV 0x4009
#define CL_DEVICE_PCI_DOMAIN_ID_NV 0x400A

/* cl_khr_command_buffer 0.9.8 and cl_khr_command_buffer_mutable_dispatch 0.9.5. An application gets the
 * functions in the rest of this file from clGetExtensionFunctionAddressForPlatform. */

#ifndef CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
#define CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR 0x129A
#define CL_COMMAND_BUFFER_CONTEXT_KHR 0x1299
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2
#define CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B7
#define CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR 0x12A2
#define CL_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B8
#define CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR (1 << 0)
#undef CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR
#define CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR 0
#endif

typedef cl_properties cl_command_properties_khr;
typedef cl_uint cl_command_buffer_update_type_khr;

typedef struct {
    cl_mutable_command_khr command;
    cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
    const cl_mutable_dispatch_arg_khr *arg_list, *arg_svm_list;
    const cl_mutable_dispatch_exec_info_khr *exec_info_list;
    const size_t *global_work_offset, *global_work_size, *local_work_size;
} cl_mutable_dispatch_config_khr;

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint num_queues, const cl_command_queue *queues,
                                               const cl_command_buffer_properties_khr *properties,
                                               cl_int *errcode_ret);
cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int clRetainCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int clEnqueueCommandBufferKHR(cl_uint num_queues, cl_command_queue *queues,
                                 cl_command_buffer_khr command_buffer, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event);
cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                       const cl_command_properties_khr *properties,
                                       cl_uint num_sync_points_in_wait_list,
                                       const cl_sync_point_khr *sync_point_wait_list,
                                       cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle);
cl_int clCommandCopyBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                              const cl_command_properties_khr *properties, cl_mem src_buffer,
                              cl_mem dst_buffer, size_t src_offset, size_t dst_offset, size_t size,
                              cl_uint num_sync_points_in_wait_list,
                              const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                              cl_mutable_command_khr *mutable_handle);
cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                  const cl_command_properties_khr *properties, cl_mem src_buffer,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *dst_origin,
                                  const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                                  size_t dst_row_pitch, size_t dst_slice_pitch,
                                  cl_uint num_sync_points_in_wait_list,
                                  const cl_sync_point_khr *sync_point_wait_list,
                                  cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle);
cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                     const cl_command_properties_khr *properties, cl_mem src_buffer,
                                     cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                     const size_t *region, cl_uint num_sync_points_in_wait_list,
                                     const cl_sync_point_khr *sync_point_wait_list,
                                     cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle);
cl_int clCommandCopyImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                             const cl_command_properties_khr *properties, cl_mem src_image, cl_mem dst_image,
                             const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                             cl_uint num_sync_points_in_wait_list,
                             const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                             cl_mutable_command_khr *mutable_handle);
cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                     const cl_command_properties_khr *properties, cl_mem src_image,
                                     cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                     size_t dst_offset, cl_uint num_sync_points_in_wait_list,
                                     const cl_sync_point_khr *sync_point_wait_list,
                                     cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle);
cl_int clCommandFillBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                              const cl_command_properties_khr *properties, cl_mem buffer, const void *pattern,
                              size_t pattern_size, size_t offset, size_t size,
                              cl_uint num_sync_points_in_wait_list,
                              const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                              cl_mutable_command_khr *mutable_handle);
cl_int clCommandFillImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                             const cl_command_properties_khr *properties, cl_mem image,
                             const void *fill_color, const size_t *origin, const size_t *region,
                             cl_uint num_sync_points_in_wait_list,
                             const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                             cl_mutable_command_khr *mutable_handle);
cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                 const cl_command_properties_khr *properties, cl_kernel kernel,
                                 cl_uint work_dim, const size_t *global_work_offset,
                                 const size_t *global_work_size, const size_t *local_work_size,
                                 cl_uint num_sync_points_in_wait_list,
                                 const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                                 cl_mutable_command_khr *mutable_handle);
cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr command_buffer, cl_command_buffer_info_khr param_name,
                                 size_t param_value_size, void *param_value, size_t *param_value_size_ret);
cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                             const cl_command_properties_khr *properties, void *dst_ptr, const void *src_ptr,
                             size_t size, cl_uint num_sync_points_in_wait_list,
                             const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                             cl_mutable_command_khr *mutable_handle);
cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                              const cl_command_properties_khr *properties, void *svm_ptr, const void *pattern,
                              size_t pattern_size, size_t size, cl_uint num_sync_points_in_wait_list,
                              const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                              cl_mutable_command_khr *mutable_handle);
cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr command_buffer, cl_uint num_configs,
                                  const cl_command_buffer_update_type_khr *config_types,
                                  const void **configs);
cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr command, cl_mutable_command_info_khr param_name,
                                  size_t param_value_size, void *param_value, size_t *param_value_size_ret);

/* cl_khr_semaphore, cl_khr_external_semaphore, cl_khr_external_memory and cl_ext_image_requirements_info */

/* NOLINTBEGIN(readability-redundant-declaration): older headers declare these too. */
cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context context,
                                                    const cl_semaphore_properties_khr *sema_props,
                                                    cl_int *errcode_ret);
cl_int clEnqueueWaitSemaphoresKHR(cl_command_queue command_queue, cl_uint num_sema_objects,
                                  const cl_semaphore_khr *sema_objects,
                                  const cl_semaphore_payload_khr *sema_payload_list,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event);
cl_int clEnqueueSignalSemaphoresKHR(cl_command_queue command_queue, cl_uint num_sema_objects,
                                    const cl_semaphore_khr *sema_objects,
                                    const cl_semaphore_payload_khr *sema_payload_list,
                                    cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                    cl_event *event);
cl_int clGetSemaphoreInfoKHR(cl_semaphore_khr sema_object, cl_semaphore_info_khr param_name,
                             size_t param_value_size, void *param_value, size_t *param_value_size_ret);
cl_int clGetSemaphoreHandleForTypeKHR(cl_semaphore_khr sema_object, cl_device_id device,
                                      cl_external_semaphore_handle_type_khr handle_type, size_t handle_size,
                                      void *handle_ptr, size_t *handle_size_ret);
cl_int clRetainSemaphoreKHR(cl_semaphore_khr sema_object);
cl_int clReleaseSemaphoreKHR(cl_semaphore_khr sema_object);
cl_int clEnqueueAcquireExternalMemObjectsKHR(cl_command_queue command_queue, cl_uint num_mem_objects,
                                             const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                             const cl_event *event_wait_list, cl_event *event);
cl_int clEnqueueReleaseExternalMemObjectsKHR(cl_command_queue command_queue, cl_uint num_mem_objects,
                                             const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                             const cl_event *event_wait_list, cl_event *event);
#ifdef CL_VERSION_3_0
cl_int clGetImageRequirementsInfoEXT(cl_context context, const cl_mem_properties *properties,
                                     cl_mem_flags flags, const cl_image_format *image_format,
                                     const cl_image_desc *image_desc,
                                     cl_image_requirements_info_ext param_name, size_t param_value_size,
                                     void *param_value, size_t *param_value_size_ret);
#endif
/* NOLINTEND(readability-redundant-declaration) */

/* cl_intel_unified_shared_memory */

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties, size_t size,
                          cl_uint alignment, cl_int *errcode_ret);
void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                            cl_int *errcode_ret);
void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size, cl_uint alignment,
                            cl_int *errcode_ret);
cl_int clMemFreeINTEL(cl_context context, void *ptr);
cl_int clMemBlockingFreeINTEL(cl_context context, void *ptr);
cl_int clGetMemAllocInfoINTEL(cl_context context, const void *ptr, cl_mem_info_intel param_name,
                              size_t param_value_size, void *param_value, size_t *param_value_size_ret);
cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint arg_index, const void *arg_value);
cl_int clEnqueueMemFillINTEL(cl_command_queue command_queue, void *dst_ptr, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint num_events_in_wait_list,
                             const cl_event *event_wait_list, cl_event *event);
cl_int clEnqueueMemcpyINTEL(cl_command_queue command_queue, cl_bool blocking, void *dst_ptr,
                            const void *src_ptr, size_t size, cl_uint num_events_in_wait_list,
                            const cl_event *event_wait_list, cl_event *event);
cl_int clEnqueueMemAdviseINTEL(cl_command_queue command_queue, const void *ptr, size_t size,
                               cl_mem_advice_intel advice, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event);
cl_int clEnqueueMigrateMemINTEL(cl_command_queue command_queue, const void *ptr, size_t size,
                                cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                                const cl_event *event_wait_list, cl_event *event);
cl_int clEnqueueMemsetINTEL(cl_command_queue command_queue, void *dst_ptr, cl_int value, size_t size,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event);

/* cl_weft_cooperative_matrix 1.0.0. docs/matrices.md describes it. */

/* A query of clGetDeviceInfo that returns cl_cooperative_matrix_variant_weft[]. */
#define CL_DEVICE_COOPERATIVE_MATRIX_VARIANTS_WEFT 0x10F01

/* The types of components. */
#define CL_COMPONENT_HALF_WEFT 0
#define CL_COMPONENT_BFLOAT16_WEFT 1
#define CL_COMPONENT_FLOAT_WEFT 2
#define CL_COMPONENT_CHAR_WEFT 3
#define CL_COMPONENT_UCHAR_WEFT 4
#define CL_COMPONENT_INT_WEFT 5

/* One form of A * B + C, in which A has m rows and k columns, and B has k rows and n columns. */
typedef struct {
    cl_uint m, n, k;
    cl_uint a_type, b_type, accumulator_type; /* Each is one of CL_COMPONENT_*_WEFT. */
    cl_uint sub_group_size;                   /* The work-items that share a matrix. */
    cl_bool is_accelerated;                   /* The device has matrix instructions for this form. */
} cl_cooperative_matrix_variant_weft;

/* cl_weft_explain 1.1.0, which `weft info` and `weft explain` are built on. docs/profiling.md describes it.
 */

/* A query of clGetPlatformInfo that returns char[]: one line for each reason why a device is unavailable. */
#define CL_PLATFORM_ABSENCES_WEFT 0x10F00

/* The kinds of remark. Each says how the work-items of one vector behave at a place in the source. */
#define CL_REMARK_UNIFORM_ACCESS_WEFT 0
#define CL_REMARK_CONTIGUOUS_ACCESS_WEFT 1
#define CL_REMARK_STRIDED_ACCESS_WEFT 2
#define CL_REMARK_GATHERED_ACCESS_WEFT 3
#define CL_REMARK_DIVERGENT_BRANCH_WEFT 4
#define CL_REMARK_DIVERGENT_LOOP_WEFT 5
#define CL_REMARK_LANE_BY_LANE_WEFT 6
/* Each vector is tested at run time, and its access is gathered unless it has the named pattern. */
#define CL_REMARK_UNIFORM_OR_GATHERED_ACCESS_WEFT 7
#define CL_REMARK_CONTIGUOUS_OR_GATHERED_ACCESS_WEFT 8
#define CL_REMARK_STRIDED_OR_GATHERED_ACCESS_WEFT 9
#define CL_REMARK_KIND_COUNT_WEFT 10

typedef struct {
    const char *file; /* The file's name, as in the build log. */
    cl_uint line, column;
    cl_uint kind; /* One of CL_REMARK_*_WEFT. */
    cl_bool is_store;
    cl_long stride; /* The stride of a strided access, in bytes. */
} cl_remark_weft;

/* What the compiler made of a kernel. Sizes are in bytes. A member that does not apply to the device is 0. */
typedef struct {
    const cl_remark_weft *remarks; /* Only a CPU gives remarks, and only with -gline-tables-only or -g. */
    size_t remark_count;
    const char *ir, *assembly;
    /* The size of a work-group's local variables, and on a GPU that of the private variables of a work-item
     * that stay in memory. */
    cl_ulong local_size, private_size;
    cl_uint width, lane_dimension;   /* The work-items per vector, and the dimension of the lanes. */
    cl_uint registers, spilled_size; /* Both are per work-item. */
    cl_uint group_size;
    cl_uint resident_items, most_resident_items; /* Per compute unit. Their ratio is the occupancy. */

    /* These members exist from version 1.1.0 on. */
    const char *width_reason;     /* Why a CPU's vectors have this width, or an empty text. */
    const cl_uint *remark_totals; /* For each kind, the number of instructions, with or without a line. */
    /* For each remark, the text of its file. It is empty unless WEFT_EXPLAIN was set during the build. */
    const char *const *remark_sources;
} cl_explanation_weft;

/* Compiles the kernel as for a typical launch, and calls `receive` once before returning. The explanation is
 * valid only during that call. `local_work_size` has three elements or is NULL. `width` is a power of two up
 * to 64, or 0 to let the compiler choose; only a CPU uses it. */
cl_int clExplainKernelWEFT(cl_kernel kernel, cl_device_id device, const size_t *local_work_size,
                           cl_uint width,
                           void (*receive)(const cl_explanation_weft *explanation, void *user_data),
                           void *user_data);

/* Compiles a variant that a run with WEFT_EXPLAIN has saved at `path`, and calls `receive` as
 * clExplainKernelWEFT does. With a `width` of 0 the code is that of the run, which needs a device of the same
 * kind. With another width, a CPU compiles the kernel of any device for a typical launch. */
cl_int clExplainSavedVariantWEFT(cl_context context, cl_device_id device, const char *path, cl_uint width,
                                 void (*receive)(const cl_explanation_weft *explanation, void *user_data),
                                 void *user_data);
