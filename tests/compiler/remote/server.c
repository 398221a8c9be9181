/* compile_server: compiles for the emulated driver that has started it, until that ends. Its standard input
 * is a socket, which carries what messages.h describes. */
#include "messages.h"

#include "compiler/module/module.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES = 256 };

/* The CPU targets whose code this host cannot run. */
extern const struct target_class *const foreign_target_classes[];

struct remote_target {
    struct compiler_target target;
    struct target_class isa;
    struct capability extensions[MOST_NAMES], features[MOST_NAMES];
    struct host_function functions[MOST_NAMES];
};

/* Returns NULL at the end of a list. */
static const char *read_name(struct deserializer *reader)
{
    struct span name = deserialize_span(reader);
    return name.size ? name.data : NULL;
}

static const struct capability *read_capabilities(struct deserializer *reader, struct capability *list)
{
    for (size_t i = 0; i < MOST_NAMES - 1 && (list[i].name = read_name(reader)); i++)
        list[i].version = deserialize_u32(reader);
    return list;
}

/* Every pointer of the target is replaced. Its code cannot be loaded here to check it. */
static void read_target(struct deserializer *reader, struct remote_target *remote)
{
    struct compiler_target *target = &remote->target;
    memcpy(target, deserialize_span(reader).data, sizeof *target);
    remote->isa = **foreign_target_classes;
    remote->isa.check_code = NULL;
    target->isa = &remote->isa;
    target->processor = deserialize_span(reader).data;
    target->processor_features = deserialize_span(reader).data;
    target->extensions = read_capabilities(reader, remote->extensions);
    target->features = read_capabilities(reader, remote->features);
    for (size_t i = 0; i < MOST_NAMES - 1 && (remote->functions[i].name = read_name(reader)); i++)
        continue;
    target->enqueue_functions = remote->functions->name ? remote->functions : NULL;
}

static void *aligned_copy(struct arena *arena, struct span span)
{
    return memcpy(ARENA_NEW(arena, uint64_t, span.size / sizeof(uint64_t) + 1), span.data, span.size);
}

static enum compiler_status make_module(struct deserializer *reader, const struct compiler_target *target,
                                        struct bytes *binary, struct bytes *log)
{
    struct arena arena = {0};
    const char *options = deserialize_span(reader).data;
    enum module_stage stage = deserialize_u32(reader);
    bool is_spirv = deserialize_u32(reader);
    struct span text = deserialize_span(reader), constants = deserialize_span(reader);
    size_t header_count = deserialize_count(reader);
    struct compiler_header *headers = ARENA_NEW(&arena, struct compiler_header, header_count);
    for (size_t i = 0; i < header_count; i++) {
        const char *name = deserialize_span(reader).data;
        struct span contents = deserialize_span(reader);
        headers[i] = (struct compiler_header){name, contents.data, contents.size};
    }
    struct compiler_input input = {is_spirv,
                                   aligned_copy(&arena, text),
                                   text.size,
                                   headers,
                                   header_count,
                                   aligned_copy(&arena, constants),
                                   constants.size / sizeof *input.constants};
    struct module *module = NULL;
    enum compiler_status status = compiler_compile(target, &input, options, stage, &module, log);
    if (status == COMPILER_OK) {
        bytes_append(binary, module->saved.data, module->saved.size);
        module_release(module);
    }
    arena_free(&arena);
    return status;
}

static enum compiler_status make_code(struct deserializer *reader, const struct compiler_target *target,
                                      struct kernel_code *code, struct bytes *log)
{
    struct module *module = NULL;
    enum compiler_status status = module_from_binary(target, deserialize_span(reader), &module, log);
    if (status != COMPILER_OK)
        return status;
    const struct module_description *description = module_describe(module);
    uint32_t number = deserialize_u32(reader);
    struct specialization specialization;
    memcpy(&specialization, deserialize_span(reader).data, sizeof specialization);
    status = compiler_generate(
        module, number == INITIALIZER_NUMBER ? description->initializer : &description->kernels[number],
        &specialization, code, log);
    module_release(module);
    return status;
}

static struct bytes serve(struct span request)
{
    struct deserializer reader = {.rest = request};
    struct remote_target remote = {0};
    struct kernel_code result = {0};
    struct bytes log = {0}, reply = {0};
    read_target(&reader, &remote);
    serialize_u32(&reply, deserialize_u32(&reader) == REQUEST_MODULE
                              ? make_module(&reader, &remote.target, &result.image, &log)
                              : make_code(&reader, &remote.target, &result, &log));
    serialize_span(&reply, span_of(&log));
    serialize_span(&reply, span_of(&result.image));
    serialize_span(&reply, (struct span){(const char *)&result.facts, sizeof result.facts});
    bytes_free(&result.image);
    bytes_free(&log);
    return reply;
}

int main(void)
{
    struct bytes request = {0};
    while (message_receive(STDIN_FILENO, &request)) {
        struct bytes reply = serve(span_of(&request));
        bytes_free(&request);
        if (!message_send(STDIN_FILENO, &reply))
            break;
    }
    return EXIT_SUCCESS;
}
