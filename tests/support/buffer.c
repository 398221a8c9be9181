/* Makes and reads buffers, with guard pages on request. */
#include "support/support.h"

#include <sys/mman.h>
#include <unistd.h>

struct mapping {
    char *start;
    size_t size;
};

static void release_buffer(void *buffer)
{
    clReleaseMemObject(buffer);
}

static void release_mapping(void *object)
{
    const struct mapping *mapping = object;

    munmap(mapping->start, mapping->size);
}

static cl_mem create_buffer(struct fixture *fixture, cl_mem_flags flags, size_t size, const void *memory)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(fixture->context, flags, size, (void *)memory, &status);

    assert_ok(status);
    fixture_own(fixture, buffer, release_buffer);
    return buffer;
}

cl_mem make_buffer(struct fixture *fixture, size_t size, const void *contents)
{
    return create_buffer(fixture, CL_MEM_COPY_HOST_PTR, size,
                         contents ? contents : host_memory(fixture, size));
}

cl_mem make_guarded_buffer(struct fixture *fixture, size_t size, const void *contents)
{
    size_t guard = 16 * (size_t)getpagesize(), usable = round_up(size, getpagesize());
    struct mapping *mapping = host_memory(fixture, sizeof *mapping);

    mapping->size = guard + usable + guard;
    mapping->start = mmap(NULL, mapping->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(mapping->start != MAP_FAILED);
    fixture_own(fixture, mapping, release_mapping);
    assert_int_equal(mprotect(mapping->start + guard, usable, PROT_READ | PROT_WRITE), 0);

    char *memory = mapping->start + guard + usable - size;
    if (contents)
        memcpy(memory, contents, size);
    return create_buffer(fixture, CL_MEM_USE_HOST_PTR, size, memory);
}

void *read_buffer(struct fixture *fixture, cl_mem buffer)
{
    size_t size;

    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    void *contents = host_memory(fixture, size);
    assert_ok(clEnqueueReadBuffer(fixture->queue, buffer, CL_TRUE, 0, size, contents, 0, NULL, NULL));
    return contents;
}
