/* Memory that is known by its address: SVM, unified shared memory and device addresses. */
#include "runtime/runtime.h"

enum { COUNT = 256, SIZE = COUNT * sizeof(cl_int) };

static const char add_source[] = "kernel void k(global int *a) { a[get_global_id(0)] += get_global_id(0); }";

static void kernels_follow_pointers_stored_in_svm(void **state)
{
    struct rig *rig = *state;
    struct node {
        struct node *next;
        cl_long value;
    } *nodes = clSVMAlloc(rig->context, 0, 3 * sizeof *nodes, 4096);
    cl_kernel kernel =
        build_kernel(rig,
                     SOURCE(
                         struct node {
                             global struct node *next;
                             long value;
                         };
                         kernel void k(global struct node * head) {
                             for (global struct node *node = head->next; node; node = node->next)
                                 head->value += node->value;
                         }),
                     "");

    assert_true(nodes && (uintptr_t)nodes % 4096 == 0);
    assert_ok(clEnqueueSVMMap(rig->queue, CL_TRUE, CL_MAP_WRITE, nodes, 3 * sizeof *nodes, NO_EVENTS));
    memcpy(nodes, (struct node[]){{NULL, 1}, {nodes + 2, 20}, {nodes, 300}}, 3 * sizeof *nodes);
    assert_ok(clEnqueueSVMUnmap(rig->queue, nodes, NO_EVENTS));
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, nodes + 1));
    launch(rig, kernel, RANGE(1, 0));

    cl_long sum = 0;
    assert_ok(clEnqueueSVMMemcpy(rig->queue, CL_TRUE, &sum, &nodes[1].value, sizeof sum, NO_EVENTS));
    assert_int_equal(sum, 321);
    assert_status(clEnqueueSVMMemFill(rig->queue, nodes + 2, &sum, 8, 24, NO_EVENTS), CL_INVALID_VALUE);
    assert_status(clEnqueueSVMMemcpy(rig->queue, CL_TRUE, nodes, nodes + 1, 17, NO_EVENTS),
                  CL_MEM_COPY_OVERLAP);
    clSVMFree(rig->context, nodes);
}

static void CL_CALLBACK free_and_note(cl_command_queue queue, cl_uint count, void *pointers[],
                                      void *last_value)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    *(cl_int *)last_value = ((cl_int *)pointers[count - 1])[COUNT - 1];
    clSVMFree(context, pointers[0]);
}

static void an_enqueued_free_takes_its_turn(void **state)
{
    struct rig *rig = *state;
    void *pointer = clSVMAlloc(rig->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE, 0);
    cl_int nine = 9, last_value = 0;

    assert_ok(clEnqueueSVMMemFill(rig->queue, pointer, &nine, sizeof nine, SIZE, NO_EVENTS));
    assert_ok(clEnqueueSVMFree(rig->queue, 1, &pointer, free_and_note, &last_value, NO_EVENTS));
    assert_ok(clFinish(rig->queue));
    assert_int_equal(last_value, 9);
    clSVMFree(rig->context, pointer);
    assert_contains(rig->message, "is not the start of an allocation");
}

static void a_buffer_on_svm_shares_its_bytes(void **state)
{
    struct rig *rig = *state;
    cl_int *pointer = clSVMAlloc(rig->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE, 0);
    cl_mem buffer = clCreateBuffer(rig->context, CL_MEM_USE_HOST_PTR, SIZE, pointer, NULL);
    cl_bool uses_svm = CL_FALSE;

    assert_refused(clCreateBuffer(rig->context, CL_MEM_USE_HOST_PTR, SIZE + 1, pointer, &status),
                   CL_INVALID_BUFFER_SIZE);
    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER, sizeof uses_svm, &uses_svm, NULL));
    assert_true(uses_svm);
    assert_ok(clEnqueueWriteBuffer(rig->queue, buffer, CL_TRUE, 0, SIZE, counting(rig, COUNT), NO_EVENTS));
    assert_elements(pointer, counting(rig, COUNT), COUNT);
    assert_ok(clReleaseMemObject(buffer));
    clSVMFree(rig->context, pointer);
}

static cl_uint type_at(struct rig *rig, const void *pointer)
{
    cl_uint type = 0;
    assert_ok(EXTENSION(rig, clGetMemAllocInfoINTEL)(rig->context, pointer, CL_MEM_ALLOC_TYPE_INTEL,
                                                     sizeof type, &type, NULL));
    return type;
}

static void each_kind_of_unified_memory_serves_kernels_and_copies(void **state)
{
    struct rig *rig = *state;
    cl_kernel kernel = build_kernel(rig, add_source, "");
    cl_int *pointers[] = {
        EXTENSION(rig, clHostMemAllocINTEL)(rig->context, NULL, SIZE, 0, NULL),
        EXTENSION(rig, clDeviceMemAllocINTEL)(rig->context, rig->device, NULL, SIZE, 0, NULL),
        EXTENSION(rig, clSharedMemAllocINTEL)(rig->context, rig->device, NULL, SIZE, 0, NULL),
    };
    cl_uint types[] = {CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL};

    for (size_t i = 0; i < 3; i++) {
        cl_int *actual = host_memory(rig, SIZE), zero = 0;
        assert_int_equal(type_at(rig, pointers[i] + COUNT - 1), types[i]);
        assert_ok(EXTENSION(rig, clEnqueueMemFillINTEL)(rig->queue, pointers[i], &zero, 4, SIZE, NO_EVENTS));
        assert_ok(EXTENSION(rig, clEnqueueMigrateMemINTEL)(rig->queue, pointers[i], SIZE, 0, NO_EVENTS));
        assert_ok(EXTENSION(rig, clSetKernelArgMemPointerINTEL)(kernel, 0, pointers[i]));
        assert_ok(clEnqueueNDRangeKernel(rig->queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, NO_EVENTS));
        assert_ok(
            EXTENSION(rig, clEnqueueMemcpyINTEL)(rig->queue, CL_FALSE, actual, pointers[i], SIZE, NO_EVENTS));
        assert_status(EXTENSION(rig, clMemFreeINTEL)(rig->context, pointers[i] + 1), CL_INVALID_VALUE);
        assert_ok(EXTENSION(rig, clMemBlockingFreeINTEL)(rig->context, pointers[i]));
        assert_elements(actual, counting(rig, COUNT), COUNT);
        assert_int_equal(type_at(rig, pointers[i]), CL_MEM_TYPE_UNKNOWN_INTEL);
    }
}

static void bad_allocations_are_refused(void **state)
{
    struct rig *rig = *state;
    cl_mem_properties_intel placed[] = {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL,
                                        0};

    assert_null(clSVMAlloc(rig->context, CL_MEM_SVM_ATOMICS, 4, 0));
    assert_null(clSVMAlloc(rig->context, 0, 4, 3));
    assert_null(clSVMAlloc(rig->context, 0, SIZE_MAX, 0));
    assert_refused(EXTENSION(rig, clHostMemAllocINTEL)(rig->context, placed, 4, 0, &status),
                   CL_INVALID_PROPERTY);
    assert_refused(EXTENSION(rig, clHostMemAllocINTEL)(rig->context, NULL, 0, 0, &status),
                   CL_INVALID_BUFFER_SIZE);
    assert_refused(EXTENSION(rig, clDeviceMemAllocINTEL)(rig->context, NULL, NULL, 4, 0, &status),
                   CL_INVALID_DEVICE);
}

static void kernels_reach_a_buffer_by_its_device_address(void **state)
{
    struct rig *rig = *state;
    cl_mem_properties properties[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    cl_mem buffer =
        own_memory(rig, clCreateBufferWithProperties(rig->context, properties, CL_MEM_COPY_HOST_PTR, SIZE,
                                                     counting(rig, COUNT), NULL));
    cl_kernel kernel = build_kernel(rig, add_source, "");
    cl_mem_device_address_ext address = 0;

    assert_ok(clGetMemObjectInfo(make_sub_buffer(rig, buffer, 128, 128), CL_MEM_DEVICE_ADDRESS_EXT, 8,
                                 &address, NULL));
    assert_ok(EXTENSION(rig, clSetKernelArgDevicePointerEXT)(kernel, 0, address));
    launch(rig, kernel, RANGE(3, 0));
    assert_elements((cl_int *)read_buffer(rig, buffer) + 32, ((cl_int[]){32, 34, 36, 35}), 4);
    assert_status(clGetMemObjectInfo(make_buffer(rig, 4, NULL), CL_MEM_DEVICE_ADDRESS_EXT, 8, &address, NULL),
                  CL_INVALID_OPERATION);
}

static void system_pointers_need_system_svm(void **state)
{
    struct rig *rig = *state;
    cl_kernel kernel = build_kernel(rig, "kernel void k(global char *p) {}", "");
    char *shared = clSVMAlloc(rig->context, CL_MEM_READ_WRITE, 64, 0), *valid[] = {shared, shared + 64, NULL};

    assert_ok(clSetKernelArgSVMPointer(kernel, 0, host_memory(rig, 64)));
    assert_status(clEnqueueTask(rig->queue, kernel, 0, NULL, NULL),
                  rig->type == CL_DEVICE_TYPE_CPU ? CL_SUCCESS : CL_INVALID_OPERATION);
    for (size_t i = 0; i < COUNT_OF(valid); i++) {
        assert_ok(clSetKernelArgSVMPointer(kernel, 0, valid[i]));
        launch(rig, kernel, RANGE(1, 0));
    }
    clSVMFree(rig->context, shared);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(kernels_follow_pointers_stored_in_svm),
        ON_EACH_DEVICE(an_enqueued_free_takes_its_turn), ON_EACH_DEVICE(a_buffer_on_svm_shares_its_bytes),
        ON_EACH_DEVICE(each_kind_of_unified_memory_serves_kernels_and_copies),
        ON_EACH_DEVICE(bad_allocations_are_refused), ON_EACH_DEVICE(system_pointers_need_system_svm),
        ON_EACH_DEVICE(kernels_reach_a_buffer_by_its_device_address));
}
