/* Generates the code of one kernel variant through its target, and keeps the result in the disk cache. */
#include "base/assert.h"
#include "base/log.h"
#include "base/thread.h"
#include "compiler/executable/executable.h"
#include "compiler/ir/ir.h"
#include "compiler/module/cache.h"
#include "compiler/module/module.h"
#include "compiler/pipeline/job.h"

#include <inttypes.h>
#include <string.h>

/* A specialization is hashed as bytes, so padding would make equal variants differ. */
_Static_assert(offsetof(struct specialization, target) ==
                   offsetof(struct specialization, constant_count) + sizeof(uint32_t),
               "a specialization must have no padding");

struct generation {
    struct module *module;
    struct job job;
};

static bool run_target(struct job *job)
{
    const struct target_class *isa = job->target->isa;
    if (isa->initialize_llvm)
        isa->initialize_llvm();
    if (!isa->generate(job))
        return false;
    WEFT_ASSERT(is_power_of_two(job->code->facts.width));
    WEFT_ASSERT(job->code->facts.static_local_size % COMPILER_BLOCK_ALIGNMENT == 0);
    return true;
}

static enum compiler_status generate_on_thread(struct compile_thread *thread, void *argument)
{
    struct generation *generation = argument;
    struct job *job = &generation->job;
    job->context = thread->context;
    job->arena.on_failure = thread->arena.on_failure;

    LLVMModuleRef whole = module_parse(thread, generation->module, true);
    job->ir = whole ? executable_extract(whole, job->kernel->symbol) : NULL;
    if (!job->ir) {
        bytes_print(thread->log, "error: the program holds no code for kernel '%s'\n", job->kernel->name);
        return COMPILER_FAILED;
    }
    bool done = ir_checkpoint(job->ir, job->kernel->name, "extracted", job->log) && run_target(job);
    if (job->machine)
        LLVMDisposeTargetMachine(job->machine);
    job->code->facts.nanoseconds = clock_thread_time();
    if (job->code->image.failed)
        return COMPILER_NO_MEMORY;
    return done ? COMPILER_OK : COMPILER_FAILED;
}

enum compiler_status compiler_explain(struct module *module, const struct kernel_description *kernel,
                                      const struct specialization *specialization,
                                      struct explanation *explanation, struct kernel_code *code,
                                      struct bytes *log)
{
    WEFT_ASSERT(module_describe(module)->stage == MODULE_EXECUTABLE);
    WEFT_ASSERT(specialization->constant_count <= SPECIALIZATION_MAX_CONSTANTS);
    WEFT_ASSERT(specialization->dimensions <= 3 && specialization->hot <= 1);
    *code = (struct kernel_code){0};
    struct generation generation = {module,
                                    {.target = module->target,
                                     .module = module_describe(module),
                                     .kernel = kernel,
                                     .specialization = specialization,
                                     .log = log,
                                     .code = code,
                                     .explanation = explanation}};
    enum compiler_status status = compile_thread_run(generate_on_thread, &generation, log);
    log_print(LOG_DEBUG, "generated code for %s, of %" PRIu64 " instructions, in %.1f ms", kernel->name,
              kernel->instruction_count, (double)code->facts.nanoseconds / 1e6);
    arena_free(&generation.job.arena);
    if (status != COMPILER_OK)
        bytes_free(&code->image);
    return status;
}

static struct digest code_key(const struct module *module, const struct kernel_description *kernel,
                              const struct specialization *specialization)
{
    struct span identity = module_identity(module);
    struct key_builder key;
    key_start(&key, "code");
    key_add_target(&key, module->target);
    key_add(&key, identity.data, identity.size);
    key_add_text(&key, kernel->symbol);
    key_add(&key, specialization, sizeof *specialization);
    return key_finish(&key);
}

void compiler_code_key(const struct module *module, const struct kernel_description *kernel,
                       const struct specialization *specialization, uint8_t key[COMPILER_CODE_KEY_SIZE])
{
    struct digest digest = code_key(module, kernel, specialization);
    _Static_assert(sizeof digest.bytes == COMPILER_CODE_KEY_SIZE, "a code key is a digest");
    memcpy(key, digest.bytes, sizeof digest.bytes);
}

/* A cache entry holds the image and then the facts. */
static bool load_code(const struct digest *key, struct kernel_code *code)
{
    *code = (struct kernel_code){0};
    if (!cache_load(key, &code->image))
        return false;
    if (code->image.size < sizeof code->facts) {
        bytes_free(&code->image);
        return false;
    }
    code->image.size -= sizeof code->facts;
    memcpy(&code->facts, code->image.data + code->image.size, sizeof code->facts);
    code->image.data[code->image.size] = 0;
    return true;
}

static void store_code(const struct digest *key, const struct kernel_code *code)
{
    struct bytes entry = {0};
    bytes_append(&entry, code->image.data, code->image.size);
    bytes_append(&entry, &code->facts, sizeof code->facts);
    if (!entry.failed)
        cache_store(key, span_of(&entry));
    bytes_free(&entry);
}

enum compiler_status compiler_generate(struct module *module, const struct kernel_description *kernel,
                                       const struct specialization *specialization, struct kernel_code *code,
                                       struct bytes *log)
{
    struct digest key = code_key(module, kernel, specialization);
    if (load_code(&key, code))
        return COMPILER_OK;
    enum compiler_status status = compiler_explain(module, kernel, specialization, NULL, code, log);
    if (status == COMPILER_OK)
        store_code(&key, code);
    return status;
}
