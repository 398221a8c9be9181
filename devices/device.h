/* The interface between the runtime and a back end. A back end finds devices, and gives each a table of
 * capabilities and a table of functions. The runtime decides everything from those two tables.
 *
 * The runtime may call any function from any thread, and holds only blocking locks (base/mutex.h)
 * while it does. A back end prints nothing and never ends the process: it reports a failure as a
 * device_status. */
#pragma once

#include "base/list.h"
#include "compiler/compiler.h"

#include <stdalign.h>
#include <stdatomic.h>

enum device_status {
    DEVICE_OK,
    DEVICE_NO_HOST_MEMORY,
    DEVICE_NO_MEMORY,
    DEVICE_NO_RESOURCES, /* the launch does not fit, or its code could not be made */
    DEVICE_FAULT,
};

/* ---- Capabilities ---- */

/* What a device may lack. The lists of extensions and OpenCL C features (common/capabilities.h), the info
 * queries and the API's refusals all follow from these bits. */
enum device_feature {
    FEATURE_FP16 = 1 << 0,
    FEATURE_FP64 = 1 << 1,
    FEATURE_IMAGES = 1 << 2,
    FEATURE_GENERIC_ADDRESS_SPACE = 1 << 3,
    FEATURE_INT64_ATOMICS = 1 << 4,
    FEATURE_FLOAT_ATOMICS = 1 << 5,
    FEATURE_SEQ_CST_ATOMICS = 1 << 6,
    FEATURE_ALL_DEVICES_ATOMICS = 1 << 7, /* memory_scope_all_devices */
    FEATURE_SUB_GROUP_FORWARD_PROGRESS = 1 << 8,
    FEATURE_KERNEL_CLOCK = 1 << 9,
    FEATURE_USM = 1 << 10,            /* needs SVM */
    FEATURE_PIPES = 1 << 11,          /* needs the generic address space */
    FEATURE_DEVICE_ENQUEUE = 1 << 12, /* needs the generic address space */
    FEATURE_NATIVE_KERNELS = 1 << 13, /* the device runs OP_CALL; needs uses_host_memory */
    FEATURE_PCI_BUS_INFO = 1 << 14,
    FEATURE_MATRICES = 1 << 15,   /* needs halves, and sub-groups of COMPILER_MATRIX_SUB_GROUP_SIZE */
    FEATURE_PRIORITIES = 1 << 16, /* needs streams */
    FEATURE_IMPORTS = 1 << 17,    /* of another API's memory and semaphores; needs streams */
};

struct device_capabilities {
    struct compiler_target target; /* includes the lists of extensions and OpenCL C features */
    uint32_t features;             /* a set of enum device_feature */
    uint64_t type;                 /* a cl_device_type */
    char name[128], vendor[64];
    uint32_t vendor_id;
    uint8_t uuid[16];
    uint32_t compute_units, clock_mhz;
    uint32_t max_local_size[3];
    uint32_t vector_bytes; /* gives the native vector widths; 0 for a scalar device */

    /* Each is a cl_device_fp_config. Those of half and double count only with their feature. */
    uint64_t half_fp_config, single_fp_config, double_fp_config;

    uint64_t memory_size, max_allocation, local_memory_size, constant_buffer_size;
    uint64_t private_memory_size; /* the most for one work-item, or 0 if the device sets no limit */
    uint64_t printf_buffer_size;  /* the MEMORY_HOST that holds the printf records of one launch */
    uint64_t cache_size;
    uint32_t cache_line_size;

    /* A cl_device_svm_capabilities. A device may offer SVM only if its addresses lie in the address space of
     * the process, so that `address` equals `host` wherever memory has both, and if it needs no `handle`. */
    uint64_t svm;

    bool has_dedicated_local_memory;
    bool has_error_correction;
    bool uses_host_memory; /* every host pointer is a device address, so a buffer needs no second copy */
    bool is_integrated; /* kernels use MEMORY_HOST at full speed, so a buffer of that needs no second copy */
    bool runs_on_host_cores; /* kernels compete with the compiler and the application for processors */
    bool migrates_memory;    /* MEMORY_SHARED moves between the host and the device, which takes OP_MIGRATE */
    bool has_streams;        /* see struct device_op */
    struct {
        uint32_t domain, bus, device, function;
    } pci; /* with FEATURE_PCI_BUS_INFO */
};

/* Each back end embeds this in its own structure. */
struct device {
    const struct device_functions *functions;
    struct device_capabilities capabilities;
};

struct device_stream;    /* orders the ops of one queue */
struct device_program;   /* a module's variants on one device */
struct device_recording; /* a sequence of ops, made ready to run many times */

/* The ops of a stream with a higher priority get compute units first, on a device with FEATURE_PRIORITIES. */
enum stream_priority { PRIORITY_LOW = -1, PRIORITY_MEDIUM, PRIORITY_HIGH };

/* ---- Memory ---- */

enum { MEMORY_ALIGNMENT = 128 };

enum memory_kind {
    MEMORY_DEVICE, /* for kernels and copies; the host cannot reach it unless the device uses host memory */
    MEMORY_HOST,   /* coherent host memory that kernels can address and that copies reach at full speed */
    MEMORY_SHARED, /* moves to whichever of the host and the device uses it; only on a device with SVM */
};

/* The three names of one allocation. They need not have anything in common. */
struct device_memory {
    uint64_t address; /* where kernels find it */
    void *host;       /* where the host finds it, or NULL if the host cannot reach it */
    void *handle;     /* whatever else the back end needs to copy or free it, or NULL */
};

/* Describes host memory that the device did not allocate, such as the application's. It has no handle, and
 * kernels can use its address only if the device uses host memory or the memory is SVM. */
static inline struct device_memory device_memory_at(const void *pointer)
{
    return (struct device_memory){.address = (uintptr_t)pointer, .host = (void *)pointer};
}

/* Converts an address of a device whose addresses lie in the address space of the process. */
static inline void *host_pointer_at(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Rows and slices of bytes that start at an offset into some memory. Each row is contiguous. */
struct memory_region {
    struct device_memory memory;
    uint64_t offset;
    uint64_t row_pitch, slice_pitch;
};

static inline uint64_t region_address(const struct memory_region *region)
{
    return region->memory.address + region->offset;
}

/* Returns NULL if the host cannot reach the region. */
static inline char *region_host(const struct memory_region *region)
{
    return region->memory.host ? (char *)region->memory.host + region->offset : NULL;
}

/* ---- Ops ---- */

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
    uint64_t buffer_bytes;        /* the total size of the memory that the arguments point to */
    bool small_buffers;           /* as in struct specialization */
    bool flush_denormals;         /* the module was built with -cl-denorms-are-zero */
    bool may_defer;               /* prepare_launch may leave the compiling to a second call */
    const void *default_queue;    /* identifies the default device queue of a kernel that enqueues, or NULL */
    void *variant;                /* set by prepare_launch, and valid as long as the program */
    const char *saved_name;       /* of the variant that ran, set before `finish`; or NULL */
};

struct call_op {
    void (*function)(void *);
    void *argument;
};

/* A hint that a range of MEMORY_SHARED is used next by the device, or by the host. */
struct migrate_op {
    uint64_t address, size;
    bool to_host;
};

/* A binary semaphore that another API has exported. */
struct device_semaphore {
    void *handle;
    atomic_uint
        issued_signals; /* The back end counts a signal once the other API may submit a wait for it. */
};

enum op_kind { OP_NOTHING, OP_COPY, OP_FILL, OP_LAUNCH, OP_CALL, OP_REPLAY, OP_MIGRATE, OP_WAIT, OP_SIGNAL };

/* One thing for a device to do. The runtime keeps the op, and all that it points to, alive until `finish`.
 *
 * A device without streams is given an op only when its predecessors are complete. A device with streams runs
 * and finishes the ops of one stream in the order of submission, so it is given an op as soon as the
 * predecessors are submitted to the same stream, or to one that `order_streams` has put before it. */
struct device_op {
    enum op_kind kind;
    union {
        struct copy_op copy;
        struct fill_op fill;
        struct launch_op launch;
        struct call_op call;
        struct migrate_op migrate;
        struct device_recording *recording;
        struct device_semaphore *semaphore; /* of OP_WAIT and OP_SIGNAL */
    };
    struct device_stream *stream;

    /* The submitting thread will wait for the op at once, so the back end may run it on that thread. */
    bool is_blocking;

    /* Something can observe when this op ends. Otherwise its end may be reported with that of a later op. */
    bool needs_completion_signal;

    /* The back end must set `started` and `ended`, on the scale of clock_now. */
    bool timed;

    /* The submitting thread is inside the call that enqueues this op, so it keeps the device alive and may
     * wait next. The back end may defer the op for a moment, or until `wait_and_run` or `flush`. */
    bool deferrable;

    uint64_t started, ended;

    /* The back end calls this once, on any thread, perhaps before `submit` returns. It holds no lock then,
     * because `finish` may submit more ops. `message` explains a failure. */
    void (*finish)(struct device_op *op, enum device_status status, const char *message);

    /* These belong to the back end between `submit` and `finish`. */
    struct list link;
    alignas(16) char scratch[96];
};

/* ---- Sharing with OpenGL ---- */

struct gl_registration; /* a device's hold on a buffer, or on the first level of a 2D texture or renderbuffer
                         */

/* The rows of an OpenGL object in a device's own memory, without gaps. A buffer is one row. */
struct gl_rows {
    uint64_t address, size, count;
};

/* A GPU that also runs the OpenGL context may copy its objects without the host. All of these are called with
 * a context of the share group current, though not always the same one. Calls for one object never overlap.
 */
struct gl_device_functions {
    /* `target` is 0 for a buffer. Returns NULL if the device cannot reach the object. */
    struct gl_registration *(*register_object)(struct device *, uint32_t name, uint32_t target);
    void (*unregister_object)(struct device *, struct gl_registration *);

    /* Takes objects from OpenGL, which must not use them then, or gives them back. They may repeat. */
    enum device_status (*map)(struct device *, struct gl_registration *const *, uint32_t count,
                              bool is_mapped);
    /* Maps the object if need be, and returns when the copy has ended. */
    enum device_status (*copy)(struct device *, struct gl_registration *, struct gl_rows, bool is_to_opengl);
};

/* ---- Functions ---- */

enum kernel_limit {
    KERNEL_MAX_GROUP_SIZE, /* It is only advice: a group up to the device's limit must run too. */
    KERNEL_GROUP_MULTIPLE,
    KERNEL_PRIVATE_SIZE,
    KERNEL_STACK_SIZE, /* of the general variant, which includes the registers that it spills */
};

/* A request to compile a kernel for `weft explain`. */
struct explain_query {
    struct module *module;
    const struct kernel_description *kernel;
    struct specialization specialization; /* what a typical launch allows on any device */
    uint32_t width; /* the work-items per vector that the user asks for, or 0 to let the compiler choose */
    bool is_exact;  /* the specialization is that of a variant that ran, so nothing is added to it */
};

/* The numbers of cl_explanation_weft. Those that do not apply to the device are 0. */
struct code_resources {
    uint32_t width, lane_dimension;
    uint64_t private_size;            /* the bytes of a work-item's variables that stay in memory */
    uint32_t registers, spilled_size; /* per work-item */
    uint32_t group_size;
    uint32_t resident_threads, most_resident_threads; /* per compute unit; their ratio is the occupancy */
};

enum { DEVICE_INFO_CAPACITY = 256 };

/* A function is required unless its comment says when it is NULL. One that takes a log says there why it
 * failed. */
struct device_functions {
    /* Both the address and the host pointer are multiples of MEMORY_ALIGNMENT. `free` is given the same kind
     * and size, once no unfinished op uses the memory. */
    enum device_status (*allocate)(struct device *, enum memory_kind, uint64_t size, struct device_memory *);
    void (*free)(struct device *, enum memory_kind, uint64_t size, struct device_memory);

    /* Whether this device can use the MEMORY_HOST and MEMORY_SHARED of `other` as if it had allocated them.
     * `other` may belong to any back end. NULL means never; such memory is then described as by
     * device_memory_at. The runtime does not ask a device that uses host memory. */
    bool (*can_access_host_memory_of)(const struct device *, const struct device *other);

    /* These are NULL on a device without streams. `order_streams` makes the later ops of `second` wait for
     * the ops that `first` has now. A stream is destroyed once it is idle, perhaps from inside a `finish`. */
    enum device_status (*create_stream)(struct device *, enum stream_priority, struct device_stream **);
    void (*destroy_stream)(struct device *, struct device_stream *);
    void (*order_streams)(struct device *, struct device_stream *first, struct device_stream *second);

    /* An op finishes with no further call. After `flush`, all ops that were submitted to the stream start and
     * are reported promptly. */
    void (*submit)(struct device *, struct device_op *);
    void (*flush)(struct device *, struct device_stream *);

    /* Lets a waiting thread run the device's ops or poll the stream. Returns once `is_done` says so, or when
     * the thread had better sleep. The stream then counts as flushed. */
    void (*wait_and_run)(struct device *, struct device_stream *, bool (*is_done)(void *), void *argument);

    /* Retains the module, which is an executable, and compiles nothing yet. */
    enum device_status (*create_program)(struct device *, struct module *, struct device_program **);
    void (*destroy_program)(struct device *, struct device_program *);

    /* Called when a kernel object is made for this device alone. It may load the code that the kernel's first
     * launch is likely to need, and leaves any failure for that launch to report. It may be NULL. */
    void (*preload_kernel)(struct device *, struct device_program *, const struct kernel_description *);

    /* Gives a limit that holds for every variant of the kernel. A device that must see the code to know
     * whether a kernel fits compiles it for KERNEL_PRIVATE_SIZE. */
    enum device_status (*kernel_limit)(struct device *, struct device_program *,
                                       const struct kernel_description *, enum kernel_limit, uint64_t *value,
                                       struct bytes *log);

    /* Sets enqueued_local_size from dimensions and global_size. The size divides the global size if the
     * kernel observes groups. */
    enum device_status (*choose_local_size)(struct device *, const struct launch_op *, struct bytes *log);

    /* Picks the variant at enqueue, and compiles it if need be. The block has the range, the enqueued local
     * size and every argument; only the printf buffer and the check report are added later. The back end
     * derives the rest of the header: group_count, local_size and the sub-ranges.
     *
     * With `may_defer`, it may succeed and leave `variant` NULL instead of compiling. The runtime then calls
     * it again without `may_defer`, on another thread, with the header as the first call left it. */
    enum device_status (*prepare_launch)(struct device *, struct launch_op *, struct bytes *log);

    /* Follows that second call, once the launch has been submitted or waits only for other commands. It may
     * be NULL. */
    void (*end_deferral)(struct device *);

    /* Compiles a kernel with compiler_explain as the device would for a typical launch, and describes the
     * code. The resources start zeroed, and the caller frees the explanation even after a failure. */
    enum device_status (*explain)(struct device *, struct explain_query, struct explanation *,
                                  struct code_resources *, struct bytes *log);

    /* Answers a clGetDeviceInfo query of one of the back end's own extensions. Returns the size of the
     * answer, or 0 for a name that it does not know. NULL if there are no such queries. */
    size_t (*get_info)(struct device *, uint32_t name, char value[DEVICE_INFO_CAPACITY]);

    /* Makes a recording for OP_REPLAY from copies, fills and launches that run in order and outlive it. If
     * that fails, the runtime submits them one by one. Both are NULL if the device gains nothing by it. */
    enum device_status (*record)(struct device *, struct device_op *const *ops, size_t count,
                                 struct device_recording **);
    void (*destroy_recording)(struct device *, struct device_recording *);

    /* These are NULL without FEATURE_IMPORTS. An import takes an opaque file descriptor, and owns it if it
     * succeeds. Imported memory is like MEMORY_DEVICE. */
    enum device_status (*import_memory)(struct device *, int descriptor, uint64_t size,
                                        struct device_memory *);
    void (*free_imported_memory)(struct device *, uint64_t size, struct device_memory);
    enum device_status (*import_semaphore)(struct device *, int descriptor, struct device_semaphore *);
    void (*destroy_semaphore)(struct device *, struct device_semaphore *);

    const struct gl_device_functions *gl; /* NULL if OpenGL's objects always pass through the host */

    /* Whether this process is a forked child that cannot use the device. NULL if a child always can. */
    bool (*is_unusable_after_fork)(struct device *);

    /* A sub-device has the compute units [first, first + count) of its parent, and shares the parent's memory
     * and programs. Both are NULL if the device cannot be divided. */
    enum device_status (*create_sub_device)(struct device *, uint32_t first, uint32_t count,
                                            struct device **);
    void (*destroy_sub_device)(struct device *);
};

static inline enum device_status device_status_from_compiler(enum compiler_status status)
{
    switch (status) {
    case COMPILER_OK:        return DEVICE_OK;
    case COMPILER_NO_MEMORY: return DEVICE_NO_HOST_MEMORY;
    default:                 return DEVICE_NO_RESOURCES;
    }
}

/* ---- Back ends ---- */

/* The folder devices/NAME/ defines one of these as NAME_backend. */
struct backend {
    uint64_t type;     /* the cl_device_type of its devices */
    uint32_t features; /* those that every one of its devices has */

    /* Stores at most `capacity` devices, which last as long as the process, and returns how many. Appends a
     * line to `unavailable_reasons` for each device or driver that cannot be used. Starts no thread of
     * Weft's. */
    size_t (*discover)(struct device **found, size_t capacity, struct bytes *unavailable_reasons);

    uint32_t selection; /* the enum device_selection that asks for it whatever its type, or 0 */
};

/* The back ends of this build, ending with NULL. CMake generates the list from WEFT_BACKENDS. */
extern const struct backend *const backends[];

enum { MAX_DEVICES = 32 };

/* Finds the devices of the back ends that WEFT_DEVICES selects, CPUs last, and returns how many. The other
 * back ends load no driver. The runtime calls this once. */
size_t devices_discover(struct device *found[MAX_DEVICES], struct bytes *unavailable_reasons);

/* The extensions that every device of every back end has. Loaders ask for them in each process that uses
 * OpenCL, so the answer needs no discovery. */
const struct capability *devices_common_extensions(void);
