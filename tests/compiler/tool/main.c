/* weft-compile: takes a file of OpenCL C or portable IR through the compiler, with no runtime and no device.
 */
#include "base/file.h"
#include "compiler/executable/executable.h"
#include "compiler/module/module.h"
#include "compiler/targets/cpu/cpu.h"

#include <getopt.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: weft-compile [OPTION]... FILE.cl|FILE.ll|FILE.spv\n"
    "Writes to standard output. With WEFT_DUMP=FOLDER, the IR after every stage goes there too.\n"
    "  -e WHAT        code (an object file or PTX; the default), ir (portable), kernels, facts or binary\n"
    "  -k NAME        the kernel (default: all)\n"
    "  -t PROCESSOR   any that a target knows, such as sm_90, x86-64-v3 or neoverse-v2; default: this CPU\n"
    "  -n TEXT        the target lacks the extensions and features whose names contain TEXT\n"
    "  -b OPTIONS     build options\n"
    "What the variant may assume:\n"
    "  -l X[,Y[,Z]]   the local size; also that many dimensions, no offset, one sub-range and small ids\n"
    "  -g COUNT       that a CPU vector may run this many groups, which are neighbours in dimension 0\n"
    "  -x             that no arguments overlap\n"
    "  -p             that pointer arguments are aligned\n"
    "  -c N=VALUE     that integer argument N has this value\n"
    "  -w WIDTH       work-items per vector or thread\n"
    "  -h             that the kernel is hot\n"
    "  -a FLAGS       a sum of the target's tuning flags\n"
    "  -o NUMBER      the target's own part of the specialization\n";

static struct capability extensions[] = {{"cl_khr_byte_addressable_store", 0},
                                         {"cl_khr_global_int32_base_atomics", 0},
                                         {"cl_khr_global_int32_extended_atomics", 0},
                                         {"cl_khr_local_int32_base_atomics", 0},
                                         {"cl_khr_local_int32_extended_atomics", 0},
                                         {"cl_khr_int64_base_atomics", 0},
                                         {"cl_khr_int64_extended_atomics", 0},
                                         {"cl_khr_fp16", 0},
                                         {"cl_khr_fp64", 0},
                                         {"cl_khr_extended_async_copies", 0},
                                         {"cl_weft_cooperative_matrix", 0},
                                         {"cl_khr_3d_image_writes", 0},
                                         {"cl_khr_depth_images", 0},
                                         {"cl_khr_integer_dot_product", 0},
                                         {"cl_khr_subgroups", 0},
                                         {"cl_khr_subgroup_ballot", 0},
                                         {"cl_khr_subgroup_shuffle", 0},
                                         {"cl_khr_subgroup_non_uniform_arithmetic", 0},
                                         {NULL, 0}};

static struct capability features[] = {{"__opencl_c_fp64", 0},
                                       {"__opencl_c_images", 0},
                                       {"__opencl_c_3d_image_writes", 0},
                                       {"__opencl_c_read_write_images", 0},
                                       {"__opencl_c_integer_dot_product_input_4x8bit_packed", 0},
                                       {"__opencl_c_subgroups", 0},
                                       {"__opencl_c_generic_address_space", 0},
                                       {"__opencl_c_program_scope_global_variables", 0},
                                       {"__opencl_c_work_group_collective_functions", 0},
                                       {"__opencl_c_atomic_order_acq_rel", 0},
                                       {"__opencl_c_atomic_order_seq_cst", 0},
                                       {"__opencl_c_atomic_scope_device", 0},
                                       {"__opencl_c_atomic_scope_all_devices", 0},
                                       {NULL, 0}};

struct request {
    const char *emit, *kernel, *options, *path;
    struct compiler_target target;
    struct specialization specialization; /* the offsets of its constants are numbers of arguments */
    struct bytes text;
    struct module *module;
};

static void parse_local_size(char *text, struct specialization *specialization)
{
    for (size_t i = 0; i < 3; i++) {
        specialization->dimensions += *text != 0;
        specialization->local_size[i] = *text ? strtoul(text + (*text == ','), &text, 0) : 1;
    }
    specialization->zero_offset = specialization->one_sub_range = specialization->small_ids =
        specialization->small_buffers = true;
}

static void parse_constant(char *text, struct specialization *specialization)
{
    struct block_constant *constant =
        &specialization->constants[specialization->constant_count++ % SPECIALIZATION_MAX_CONSTANTS];
    constant->offset = strtoul(text, &text, 0);
    constant->value = strtoull(text + (*text == '='), NULL, 0);
}

static void remove_capabilities(struct capability *list, const char *text)
{
    struct capability *kept = list;
    for (; list->name; list++)
        if (!strstr(list->name, text))
            *kept++ = *list;
    kept->name = NULL;
}

static bool parse_arguments(int count, char **arguments, struct request *request)
{
    for (int option; (option = getopt(count, arguments, "e:k:t:n:b:l:g:xpc:w:ha:o:")) != -1;) {
        switch (option) {
        case 'e': request->emit = optarg; break;
        case 'k': request->kernel = optarg; break;
        case 't': request->target.processor = optarg; break;
        case 'n':
            remove_capabilities(extensions, optarg);
            remove_capabilities(features, optarg);
            break;
        case 'b': request->options = optarg; break;
        case 'l': parse_local_size(optarg, &request->specialization); break;
        case 'g':
            ((struct cpu_specialization *)&request->specialization.target)->most_groups =
                strtoul(optarg, NULL, 0);
            break;
        case 'x': request->specialization.exclusive_arguments = UINT64_MAX; break;
        case 'p': request->specialization.aligned_pointers = true; break;
        case 'c': parse_constant(optarg, &request->specialization); break;
        case 'h': request->specialization.hot = true; break;
        case 'a': request->specialization.tuning_flags = strtoul(optarg, NULL, 0); break;
        case 'o': request->specialization.target.opaque[0] = strtoull(optarg, NULL, 0); break;
        case 'w': request->specialization.width = strtoul(optarg, NULL, 0); break;
        default:  return false;
        }
    }
    request->path = arguments[optind];
    return optind == count - 1;
}

/* The CPU targets whose code this host cannot run, which the driver leaves out. Ends with NULL. */
extern const struct target_class *const foreign_target_classes[];

static bool find_target(const struct target_class *const *list, struct compiler_target *target)
{
    for (; *list; list++) {
        target->isa = *list;
        if (target->isa->describe_processor(target))
            return true;
    }
    return false;
}

/* Returns false if no target knows the processor. */
static bool describe_target(struct compiler_target *target)
{
    target->extensions = extensions;
    target->features = features;
    target->max_group_size = 1024;
    if (!target->processor) {
        cpu_describe_host(target);
        return true;
    }
    return find_target(target_classes, target) || find_target(foreign_target_classes, target);
}

static enum compiler_status read_ir(struct compile_thread *thread, void *argument)
{
    struct request *request = argument;
    LLVMModuleRef ir = NULL;
    char *message = NULL;
    LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRange(bytes_text(&request->text),
                                                                     request->text.size, request->path, true);
    if (LLVMParseIRInContext2(thread->context, text, &ir, &message))
        bytes_print(thread->log, "%s", message);
    LLVMDisposeMessage(message);
    LLVMDisposeMemoryBuffer(text);
    if (!ir || !executable_finish(thread, ir))
        return COMPILER_FAILED;
    return module_from_ir(thread, &request->target, ir,
                          (struct binary){.description.stage = MODULE_EXECUTABLE}, &request->module);
}

static enum compiler_status build(struct request *request, struct bytes *log)
{
    struct stat status;
    if (!file_read(request->path, SIZE_MAX, &request->text, &status)) {
        bytes_print(log, "cannot read %s\n", request->path);
        return COMPILER_FAILED;
    }
    const char *ending = strrchr(request->path, '.');
    if (ending && !strcmp(ending, ".ll"))
        return compile_thread_run(read_ir, request, log);
    struct compiler_input input = {ending && !strcmp(ending, ".spv"), .text = bytes_text(&request->text),
                                   .size = request->text.size};
    return compiler_compile(&request->target, &input, request->options, MODULE_EXECUTABLE, &request->module,
                            log);
}

static enum compiler_status print_ir(struct compile_thread *thread, void *module)
{
    char *text = LLVMPrintModuleToString(module_parse(thread, module, false));
    fputs(text, stdout);
    LLVMDisposeMessage(text);
    return COMPILER_OK;
}

static void print_kernel(const struct kernel_description *kernel)
{
    printf("%s: block %u, local %lu,%s%s%s%s [%s]\n", kernel->name, kernel->block_size,
           kernel->static_local_size, kernel->needs_uniform_groups ? " uniform" : "",
           kernel->observes_groups ? " groups" : "", kernel->uses_sub_groups ? " sub-groups" : "",
           kernel->uses_printf ? " printf" : "", kernel->attributes);
    for (const struct argument_description *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++)
        printf("  %s %s: kind %d, %u bytes at %u\n", argument->type_name, argument->name, argument->kind,
               argument->size, argument->offset);
}

static void print_facts(const struct compiler_target *target, const struct kernel_description *kernel,
                        const struct kernel_code *code)
{
    printf("%s: width %u, local %lu, private %lu", kernel->name, code->facts.width,
           code->facts.static_local_size, code->facts.private_size);
    if (target->isa->binary_id == TARGET_BINARY_ID_CPU) {
        const struct cpu_facts *facts = cpu_facts(&code->facts);
        printf(", stack %lu, state %lu + %lu per vector, %zu bytes, tuning flags %u, at most %u instructions",
               facts->stack_size, facts->state_size, facts->state_size_per_vector, code->image.size,
               facts->tuning_flags, facts->instruction_bound);
    }
    putchar('\n');
}

static enum compiler_status generate(const struct request *request, const struct kernel_description *kernel,
                                     struct bytes *log)
{
    struct specialization specialization = request->specialization;
    for (size_t i = 0; i < specialization.constant_count; i++) {
        struct block_constant *constant = &specialization.constants[i];
        if (i == SPECIALIZATION_MAX_CONSTANTS || constant->offset >= kernel->argument_count) {
            bytes_print(log, "-c names no argument of %s\n", kernel->name);
            return COMPILER_FAILED;
        }
        constant->size = kernel->arguments[constant->offset].size;
        constant->offset = kernel->arguments[constant->offset].offset;
    }
    struct kernel_code code;
    enum compiler_status status =
        compiler_explain(request->module, kernel, &specialization, NULL, &code, log);
    if (status == COMPILER_OK && !strcmp(request->emit, "facts"))
        print_facts(&request->target, kernel, &code);
    else
        fwrite(bytes_text(&code.image), 1, code.image.size, stdout);
    bytes_free(&code.image);
    return status;
}

static enum compiler_status emit(const struct request *request, struct bytes *log)
{
    if (!strcmp(request->emit, "ir"))
        return compile_thread_run(print_ir, request->module, log);
    if (!strcmp(request->emit, "binary")) {
        fwrite(request->module->saved.data, 1, request->module->saved.size, stdout);
        return COMPILER_OK;
    }
    const struct module_description *module = module_describe(request->module);
    if (request->kernel && module->initializer && !strcmp(request->kernel, module->initializer->name))
        return generate(request, module->initializer, log);
    bool found = false;
    for (const struct kernel_description *kernel = module->kernels;
         kernel < module->kernels + module->kernel_count; kernel++) {
        if (request->kernel && strcmp(request->kernel, kernel->name) != 0)
            continue;
        found = true;
        if (!strcmp(request->emit, "kernels"))
            print_kernel(kernel);
        else if (generate(request, kernel, log) != COMPILER_OK)
            return COMPILER_FAILED;
    }
    if (!found)
        bytes_print(log, "no such kernel\n");
    return found ? COMPILER_OK : COMPILER_FAILED;
}

int main(int count, char **arguments)
{
    struct request request = {.emit = "code", .options = ""};
    if (!parse_arguments(count, arguments, &request)) {
        fputs(usage, stderr);
        return 2;
    }
    if (!describe_target(&request.target)) {
        fprintf(stderr, "no target knows the processor %s\n", request.target.processor);
        return 2;
    }
    struct bytes log = {0};
    enum compiler_status status = build(&request, &log);
    if (status == COMPILER_OK) {
        status = emit(&request, &log);
        module_release(request.module);
    }
    fputs(bytes_text(&log), stderr);
    bytes_free(&log);
    bytes_free(&request.text);
    return status != COMPILER_OK;
}
