/* What a back end gives the runtime: a table of capabilities and a table of functions. The runtime never asks
 * which back end it has. Every function may be called from any thread, with no runtime lock held. */
#pragma once

#include "base/list.h"
#include "compiler/compiler.h"

#include <stdalign.h>

enum device_status {
    DEVICE_OK,
    DEVICE_NO_HOST_MEMORY,
    DEVICE_NO_MEMORY,
    DEVICE_NO_RESOURCES, /* the launch does not fit, or its code could not be made */
    DEVICE_FAULT,
};

/* The info queries, the extension string and the compiler's macros all derive from this. */
struct device_capabilities {
    struct compiler_target target; /* with the extensions and OpenCL C features */
    uint64_t type;                 /* CL_DEVICE_TYPE_CPU or CL_DEVICE_TYPE_GPU */
    char name[128], vendor[64];
    uint32_t vendor_id;
    uint8_t uuid[16];
    uint32_t compute_units, clock_mhz;
    uint32_t max_local_size[3];
    uint32_t vector_bytes; /* what the native vector widths derive from; 0 means scalar */
    uint64_t memory_size, max_allocation, local_memory_size, constant_buffer_size;
    uint64_t private_memory_size; /* the most for one work-item, or 0 if the device sets no limit */
    uint64_t cache_size;
    uint32_t cache_line_size;
    uint64_t svm; /* cl_device_svm_capabilities */
    bool has_dedicated_local_memory;
    bool has_error_correction;
    bool uses_host_memory;    /* a host pointer is a device address, so buffers need no second copy */
    bool has_streams;         /* see struct work */
    bool runs_host_functions; /* OP_CALL, and so native kernels */
    struct {
        uint32_t domain, bus, device, function;
    } pci; /* with cl_khr_pci_bus_info */
    struct {
        uint32_t major, minor, registers_per_block, copy_engines;
        bool kernel_timeout, integrated;
    } nvidia; /* with cl_nv_device_attribute_query */
};

/* Each back end embeds this in its own structure. */
struct device {
    const struct device_functions *functions;
    struct device_capabilities capabilities;
};

struct device_stream;    /* orders the work of one queue */
struct device_program;   /* a module's variants on one device */
struct device_recording; /* a sequence of work, made ready to run many times */

enum { MEMORY_ALIGNMENT = 128 };

enum memory_kind {
    MEMORY_DEVICE, /* for kernels and copies only, unless the device uses host memory */
    MEMORY_HOST,   /* host memory that kernels can address and copies reach at full speed */
    MEMORY_SHARED, /* one address for the host and the device, moved to whichever uses it */
};

/* The host's view of an address of MEMORY_HOST or MEMORY_SHARED. */
static inline void *host_pointer_at(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* A box of bytes. Rows are contiguous. */
struct memory_region {
    uint64_t address;
    uint64_t row_pitch, slice_pitch;
    bool on_host; /* any host pointer, MEMORY_HOST and MEMORY_SHARED included; otherwise MEMORY_DEVICE */
};

struct copy_op {
    struct memory_region from, to;
    uint64_t size[3]; /* bytes, rows, slices */
};

struct fill_op {
    struct memory_region to;
    uint64_t size[3];
    uint32_t pattern_size; /* a power of two that divides size[0] */
    uint8_t pattern[128];
};

struct launch_op {
    struct device_program *program;
    const struct kernel_description *kernel;
    struct launch_header *block; /* kernel->block_size bytes; the back end may change the header */
    uint64_t dynamic_local_size;
    uint64_t exclusive_arguments; /* as in struct specialization */
    uint64_t buffer_bytes;        /* of all arguments together */
    bool small_buffers;           /* as in struct specialization */
    bool flush_denormals;         /* the module asks for it */
    const void *default_queue;    /* of a kernel that enqueues; only a name, or NULL */
    void *variant;                /* the back end's, from prepare_launch; valid as long as the program */
};

struct call_op {
    void (*function)(void *);
    void *argument;
};

enum op_kind { OP_NOTHING, OP_COPY, OP_FILL, OP_LAUNCH, OP_CALL, OP_REPLAY };

/* One step for a device. The runtime keeps it, and all that it points to, alive until `finish`.
 *
 * A device without streams is given work only when its predecessors are complete. A device with streams runs
 * and finishes the work of one stream in the order of submission, so it is given work as soon as the
 * predecessors are submitted to the same stream, or to one that `order_streams` has put before it. */
struct device_op {
    enum op_kind kind;
    union {
        struct copy_op copy;
        struct fill_op fill;
        struct launch_op launch;
        struct call_op call;
        struct device_recording *recording;
    };
    struct device_stream *stream;
    bool is_blocking; /* the submitting thread will wait for it at once, so it may as well do it */
    bool needs_completion_signal; /* its own end can be seen; otherwise it may be reported a little late, with
                                     later work */
    bool timed;                   /* asks for `started` and `ended`, on the scale of clock_now */

    /* The submitting thread is inside the call that enqueues this work, so it keeps the device alive and may
     * wait next. The work may be held back for a moment, or until `wait_and_run` or `flush`. */
    bool deferrable;
    uint64_t started, ended;

    /* Called once, on any thread, perhaps before `submit` returns, with no back-end lock held. It may submit.
     * `message` explains a failure. */
    void (*finish)(struct device_op *op, enum device_status status, const char *message);

    /* The back end's, between `submit` and `finish`. */
    struct list link;
    alignas(16) char scratch[96];
};

struct kernel_limits {
    uint32_t max_group_size, preferred_group_multiple;
    uint64_t private_size;
};

/* What a GPU's own assembler makes of a kernel's code. Sizes are in bytes. */
struct code_resources {
    uint32_t registers, spilled_size; /* per thread */
    uint32_t group_size;
    uint32_t resident_threads, most_resident_threads; /* per compute unit; their ratio is the occupancy */
};

/* Functions that take a log say there why they failed. */
struct device_functions {
    /* Addresses are multiples of MEMORY_ALIGNMENT. `free` is given memory that no unfinished work uses. */
    enum device_status (*allocate)(struct device *, enum memory_kind, uint64_t size, uint64_t *address);
    void (*free)(struct device *, enum memory_kind, uint64_t size, uint64_t address);

    /* All but `flush` are NULL on a device without streams. Work finishes with no further call; after
     * `flush`, all that was submitted to the stream is reported promptly. `order_streams` holds the later
     * work of `second` until the work so far of `first` is done. A stream is destroyed once it is idle,
     * perhaps from inside a `finish`. */
    enum device_status (*create_stream)(struct device *, struct device_stream **);
    void (*destroy_stream)(struct device *, struct device_stream *);
    void (*order_streams)(struct device *, struct device_stream *first, struct device_stream *second);
    void (*flush)(struct device *, struct device_stream *);

    void (*submit)(struct device *, struct device_op *);

    /* Lends a waiting thread to the device, to run its work or to poll the stream. Returns once `is_done`
     * says so, or when the thread had better sleep. What was submitted to the stream then counts as flushed.
     */
    void (*wait_and_run)(struct device *, struct device_stream *, bool (*is_done)(void *), void *argument);

    /* Retains the module, which is an executable. Compiles nothing yet. */
    enum device_status (*create_program)(struct device *, struct module *, struct device_program **);
    void (*destroy_program)(struct device *, struct device_program *);

    /* The answers hold for every variant. */
    enum device_status (*kernel_limits)(struct device *, struct device_program *,
                                        const struct kernel_description *, struct kernel_limits *,
                                        struct bytes *log);

    /* NULL on a CPU. With a group size of 0 the back end takes the one that it likes best. */
    enum device_status (*code_resources)(struct device *, const struct kernel_description *,
                                         const struct kernel_code *, uint32_t group_size,
                                         struct code_resources *, struct bytes *log);

    /* Sets enqueued_local_size from dimensions and global_size. It divides the global size if the kernel
     * observes groups. */
    enum device_status (*choose_local_size)(struct device *, const struct launch_op *, struct bytes *log);

    /* Picks the variant, and compiles it if need be; called at enqueue. The block has the range, the enqueued
     * local size and every slot but the addresses, which the runtime writes before `submit`. The back end
     * derives the rest of the header: group_count, local_size and the pieces. */
    enum device_status (*prepare_launch)(struct device *, struct launch_op *, struct bytes *log);

    /* Both NULL if the device gains nothing by it. Makes one step, for OP_REPLAY, of copies, fills and
     * launches that run in order. They outlive the recording. After a failure they are submitted one by one.
     */
    enum device_status (*record)(struct device *, struct device_op *const *ops, size_t count,
                                 struct device_recording **);
    void (*destroy_recording)(struct device *, struct device_recording *);

    /* Whether this is a forked child, which cannot use the device. NULL if a child always can. */
    bool (*is_unusable_after_fork)(struct device *);

    /* NULL if the device cannot be divided. A part has compute units [first, first + count) of its parent,
     * and shares its memory and programs. */
    enum device_status (*create_sub_device)(struct device *, uint32_t first, uint32_t count,
                                            struct device **);
    void (*destroy_sub_device)(struct device *);
};

enum { MAX_DEVICES = 32 };

/* What every device has. Loaders ask for it in every process that uses OpenCL, so it needs no discovery. */
extern const struct capability devices_common_extensions[];

/* Finds the devices of all back ends, GPUs first, and returns how many. Each reason for a missing one is a
 * line of `unavailable_reasons`. Without `wants_gpus`, no GPU's driver is loaded. Starts no thread. Called
 * once. */
size_t devices_discover(struct device *found[MAX_DEVICES], bool wants_gpus,
                        struct bytes *unavailable_reasons);
