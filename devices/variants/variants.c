/* The base variants of each kernel: finds the one for a launch, and decides when a new shape of launch is
 * worth a compilation. */
#include "base/log.h"
#include "base/settings.h"
#include "base/thread.h"
#include "base/trace.h"
#include "devices/common/range.h"
#include "devices/variants/tuning_round.h"

#include <stdlib.h>
#include <string.h>

/* A kernel's first few shapes are compiled at once. A program that sweeps through shapes would spend its time
 * compiling, so later ones must be large or come back often. The rest of the table is for the fallbacks. */
enum { EAGER_SHAPES = 4, LARGE_LAUNCH = 1 << 17, FREQUENT_REQUESTS = 32, MAX_SHAPES = MAX_BASES / 2 };

/* A kernel with more instructions than this is slow to compile, and gains little from knowing a local size
 * that the back end chose, so one variant serves all such sizes. */
enum { LARGE_KERNEL = 8000 };

static size_t used_size(const struct specialization *specialization)
{
    return offsetof(struct specialization, constants) +
           specialization->constant_count * sizeof(struct block_constant);
}

bool variant_same_specialization(const struct specialization *a, const struct specialization *b)
{
    return !memcmp(a, b, used_size(a));
}

enum device_status variant_compile(const struct kernel_variants *table, struct variant *variant,
                                   struct bytes *log)
{
    const struct device_program *program = table->program;
    struct kernel_code code = {0};
    uint64_t started = clock_now();
    enum compiler_status compiled =
        compiler_generate(program->module, table->kernel, &variant->specialization, &code, log);
    enum device_status status = compiled == COMPILER_NO_MEMORY ? DEVICE_NO_HOST_MEMORY : DEVICE_NO_RESOURCES;
    if (compiled == COMPILER_OK) {
        variant->facts = code.facts;
        status = program->functions->load(program->device, table->kernel, variant, &code, log);
    }
    bytes_free(&code.image);
    trace_build("compile kernel", table->kernel->name, started);
    if (status == DEVICE_OK && settings()->explain && trace_is_on())
        compiler_save_variant(program->module, table->kernel, &variant->specialization,
                              settings()->trace_path, variant->saved_name);
    return status;
}

/* ---- Programs ---- */

enum device_status variants_create(struct device *device, const struct variant_functions *functions,
                                   struct module *module, struct device_program **program)
{
    uint32_t table_count = module_describe(module)->kernel_count + module_describe(module)->block_count + 1;
    struct device_program *made = calloc(1, sizeof *made + table_count * sizeof made->tables[0]);
    if (!made)
        return DEVICE_NO_HOST_MEMORY;
    background_start_clock();
    module_retain(module);
    made->device = device;
    made->functions = functions;
    made->module = module;
    made->references = 1;
    made->table_count = table_count;
    *program = made;
    return DEVICE_OK;
}

static void free_table(struct kernel_variants *table)
{
    for (unsigned i = 0; i < table->base_count; i++) {
        struct base_variant *base = table->bases[i];
        autotune_free(base);
        if (base->is_compiled)
            table->program->functions->unload(table->program->device, &base->variant);
        free(base);
    }
    mutex_destroy(&table->lock);
    free(table);
}

void variants_unref(struct device_program *program)
{
    if (--program->references)
        return;
    for (uint32_t i = 0; i < program->table_count; i++)
        if (program->tables[i])
            free_table(program->tables[i]);
    module_release(program->module);
    free(program);
}

void variants_destroy(struct device *device, struct device_program *program)
{
    (void)device;
    program->is_released = true;
    variants_unref(program);
}

const struct module_description *variants_module(const struct device_program *program)
{
    return module_describe(program->module);
}

struct kernel_variants *variants_table(struct device_program *program,
                                       const struct kernel_description *kernel)
{
    const struct module_description *module = module_describe(program->module);
    size_t index =
        kernel == module->initializer ? program->table_count - 1 : (size_t)(kernel - module->kernels);
    struct kernel_variants *table = program->tables[index];
    if (table)
        return table;

    struct kernel_variants *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->program = program;
    made->kernel = kernel;
    mutex_init(&made->lock, LOCK_VARIANT_TABLE);
    value_profile_list_fields(kernel, &made->watched);
    if (atomic_compare_exchange_strong(&program->tables[index], &table, made))
        return made;
    free_table(made);
    return table;
}

/* ---- The table of one kernel ---- */

static struct base_variant *find(const struct kernel_variants *table, const struct specialization *wanted)
{
    for (unsigned i = 0, count = table->base_count; i < count; i++)
        if (variant_same_specialization(wanted, &table->bases[i]->variant.specialization))
            return table->bases[i];
    return NULL;
}

static struct base_variant *append(struct kernel_variants *table, const struct specialization *wanted)
{
    struct base_variant *base = calloc(1, sizeof *base);
    if (!base)
        return NULL;
    memcpy(&base->variant.specialization, wanted, used_size(wanted));
    base->table = table;
    table->bases[table->base_count] = base;
    table->base_count++;
    return base;
}

/* Returns NULL if the entry is new and the table has `limit` entries already, or if memory runs out. */
static struct base_variant *find_or_add(struct kernel_variants *table, const struct specialization *wanted,
                                        unsigned limit)
{
    struct base_variant *base = find(table, wanted);
    if (base || table->base_count >= limit)
        return base;
    mutex_lock(&table->lock);
    base = find(table, wanted);
    if (!base && table->base_count < limit)
        base = append(table, wanted);
    mutex_unlock(&table->lock);
    return base;
}

/* `block` is that of the launch that needs the variant, or NULL. A NULL base means that memory ran out. */
static enum device_status ensure_compiled(struct base_variant *base, const struct launch_header *block,
                                          struct bytes *log)
{
    if (!base)
        return DEVICE_NO_HOST_MEMORY;
    if (base->is_compiled)
        return DEVICE_OK;

    enum device_status status = DEVICE_OK;
    mutex_lock(&base->table->lock);
    if (!base->is_compiled) {
        uint64_t started = clock_now();
        status = variant_compile(base->table, &base->variant, log);
        log_print(LOG_DEBUG, "kernel %s: a variant of width %u took %.2f ms", base->table->kernel->name,
                  base->variant.facts.width, (double)(clock_now() - started) / 1e6);
        if (status == DEVICE_OK)
            autotune_start(base, block);
        base->is_compiled = status == DEVICE_OK;
    }
    mutex_unlock(&base->table->lock);
    return status;
}

static const struct specialization nothing;

static struct base_variant *general_base(struct kernel_variants *table)
{
    return find_or_add(table, &nothing, MAX_BASES);
}

enum device_status variants_general(struct device_program *program, const struct kernel_description *kernel,
                                    const struct variant **variant, struct bytes *log)
{
    struct kernel_variants *table = variants_table(program, kernel);
    struct base_variant *base = table ? general_base(table) : NULL;
    enum device_status status = ensure_compiled(base, NULL, log);
    if (status == DEVICE_OK)
        *variant = &base->variant;
    return status;
}

const struct base_variant *variants_load_base(struct kernel_variants *table,
                                              const struct specialization *shape)
{
    struct base_variant *base = find_or_add(table, shape, MAX_SHAPES);
    struct bytes log = {0};
    enum device_status status = ensure_compiled(base, NULL, &log);
    bytes_free(&log);
    if (status != DEVICE_OK)
        return NULL;
    autotune_restore_latest(base);
    return base;
}

/* ---- The shape of a launch ---- */

static void assume(struct specialization *shape, const void *block, uint32_t offset, uint32_t size)
{
    if (shape->constant_count < SPECIALIZATION_MAX_CONSTANTS)
        shape->constants[shape->constant_count++] =
            (struct block_constant){offset, size, block_field(block, offset, size)};
}

/* Describes the least that a variant is to assume: image formats and samplers, without which image functions
 * are very slow. The unused constants stay unset, since clearing them would be most of the cost of a look-up.
 */
static void describe_fallback(const struct launch_op *launch, struct variant_request request,
                              struct specialization *shape)
{
    memset(shape, 0, offsetof(struct specialization, constants));
    shape->width = request.width;
    shape->aligned_pointers = request.aligned_pointers;
    shape->hot = request.hot;
    shape->tuning_flags = request.tuning_flags;
    for (uint32_t i = 0; i < launch->kernel->argument_count; i++) {
        const struct argument_description *argument = &launch->kernel->arguments[i];
        if (argument->kind == ARGUMENT_IMAGE)
            assume(shape, launch->block, argument->offset + offsetof(struct image_descriptor, format),
                   sizeof(uint32_t));
        else if (argument->kind == ARGUMENT_SAMPLER)
            assume(shape, launch->block, argument->offset, sizeof(uint32_t));
    }
}

/* Adds what only vectorised code gains from. Local sizes are told apart only by whether they fill whole
 * vectors, which keeps the variants few. */
static void describe_for_vectors(const struct launch_op *launch, struct specialization *shape)
{
    const struct launch_header *header = launch->block;
    shape->small_buffers = launch->small_buffers;
    for (unsigned d = 0; d < 3 && !shape->local_size[0]; d++) {
        uint64_t sizes =
            header->enqueued_local_size[d] | header->global_size[d] % header->enqueued_local_size[d];
        shape->size_multiple[d] = sizes % 64 == 0 ? 64 : sizes % 16 == 0 ? 16 : 0;
    }
}

static void describe_shape(const struct launch_op *launch, struct variant_request request,
                           struct specialization *shape)
{
    const struct launch_header *header = launch->block;
    describe_fallback(launch, request, shape);
    for (uint32_t i = 0; i < launch->kernel->argument_count; i++)
        if (launch->kernel->arguments[i].kind == ARGUMENT_LOCAL)
            assume(shape, header, launch->kernel->arguments[i].offset, sizeof(uint64_t));

    shape->exclusive_arguments = launch->exclusive_arguments;
    shape->dimensions = header->dimensions;
    shape->one_sub_range = request.sub_range_count == 1 && !request.any_local_size;
    shape->zero_offset = shape->small_ids = true;
    for (unsigned d = 0; d < 3; d++) {
        uint64_t offset = header->global_offset[d], size = header->global_size[d];
        shape->zero_offset &= offset == 0;
        shape->small_ids &= (offset | size | (offset + size)) <= INT32_MAX;
    }
    if (!request.any_local_size && range_is_uniform(header)) {
        memcpy(shape->local_size, header->enqueued_local_size, sizeof shape->local_size);
        shape->target = request.target;
    }
    if (request.lanes_are_vectors)
        describe_for_vectors(launch, shape);
    if (request.any_local_size)
        memset(shape->size_multiple, 0, sizeof shape->size_multiple);
}

/* Returns the general variant if a query has had it compiled and the launch needs nothing more, or NULL. */
static struct base_variant *queried_base(const struct kernel_variants *table, const struct launch_op *launch,
                                         struct variant_request request)
{
    struct base_variant *general = find(table, &nothing);
    if (!general || !general->is_compiled || settings()->candidate)
        return NULL;
    struct specialization least;
    request.aligned_pointers = false;
    describe_fallback(launch, request, &least);
    return variant_same_specialization(&least, &nothing) ? general : NULL;
}

static bool is_worth_compiling(struct base_variant *base, const struct launch_header *header,
                               bool has_other_code)
{
    if (base->is_compiled || range_item_count(header) >= LARGE_LAUNCH)
        return true;
    /* The answer must hold for a deferred launch, which asks again when the table may have grown. */
    if (!has_other_code && base->table->base_count <= EAGER_SHAPES)
        base->requests = FREQUENT_REQUESTS;
    return ++base->requests >= FREQUENT_REQUESTS;
}

enum device_status variants_prepare(struct launch_op *launch, struct variant_request request,
                                    struct bytes *log)
{
    struct kernel_variants *table = variants_table(launch->program, launch->kernel);
    if (!table)
        return DEVICE_NO_HOST_MEMORY;

    request.any_local_size |=
        launch->kernel->instruction_count > LARGE_KERNEL && !launch->kernel->observes_groups;
    struct specialization shape;
    describe_shape(launch, request, &shape);
    if (request.has_long_rows && table->base_count >= EAGER_SHAPES && !find(table, &shape)) {
        request.any_local_size = true;
        describe_shape(launch, request, &shape);
    }
    struct base_variant *base = find_or_add(table, &shape, MAX_SHAPES);
    struct base_variant *queried = base && base->is_compiled ? NULL : queried_base(table, launch, request);
    if (!base || !is_worth_compiling(base, launch->block, queried)) {
        describe_fallback(launch, request, &shape);
        base = queried ? queried : find_or_add(table, &shape, MAX_BASES - 1);
    }
    if (!base)
        base = general_base(table);
    if (base && !base->is_compiled && launch->may_defer) {
        launch->variant = NULL;
        return DEVICE_OK;
    }

    enum device_status status = ensure_compiled(base, launch->block, log);
    if (status == DEVICE_OK && settings()->candidate) {
        mutex_lock(&table->lock);
        status = autotune_force_candidate(base, launch->block, log);
        mutex_unlock(&table->lock);
    }
    if (status != DEVICE_OK)
        return status;
    preload_note_launch(base);
    launch->variant = &base->variant;
    return DEVICE_OK;
}
