/* Replaces the two slow entry points of the compiler by requests to compile_server. The server starts with
 * the first request, gets the settings from the environment, and serves one thread at a time. */
#include "messages.h"

#include "compiler/module/module.h"

#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the connection. */
static int connection = -1;

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    abort();
}

static int start_server(void)
{
    char *arguments[] = {getenv("TEST_COMPILE_SERVER"), NULL};
    int ends[2];
    pid_t process;
    posix_spawn_file_actions_t actions;
    if (!arguments[0] || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
        posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO) ||
        posix_spawn(&process, arguments[0], &actions, NULL, arguments, environ))
        give_up("the program that TEST_COMPILE_SERVER names cannot be started");
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return ends[0];
}

/* Each list of names ends with an empty one. */
static void write_capabilities(struct bytes *out, const struct capability *list)
{
    for (; list->name; list++) {
        serialize_text(out, list->name);
        serialize_u32(out, list->version);
    }
    serialize_text(out, "");
}

static struct bytes start_request(const struct compiler_target *target, enum request request)
{
    struct bytes out = {0};
    serialize_span(&out, (struct span){(const char *)target, sizeof *target});
    serialize_text(&out, target->processor);
    serialize_text(&out, target->processor_features);
    write_capabilities(&out, target->extensions);
    write_capabilities(&out, target->features);
    for (const struct host_function *function = target->enqueue_functions; function && function->name;
         function++)
        serialize_text(&out, function->name);
    serialize_text(&out, "");
    serialize_u32(&out, request);
    return out;
}

/* Frees the request. The reply's program binary or object file goes to result->image. */
static enum compiler_status ask(struct bytes *request, struct kernel_code *result, struct bytes *log)
{
    struct bytes reply = {0};
    pthread_mutex_lock(&lock);
    if (connection < 0)
        connection = start_server();
    if (!message_send(connection, request) || !message_receive(connection, &reply))
        give_up("compile_server has ended");
    pthread_mutex_unlock(&lock);

    struct deserializer reader = {.rest = span_of(&reply)};
    enum compiler_status status = deserialize_u32(&reader);
    struct span messages = deserialize_span(&reader), image = deserialize_span(&reader);
    *result = (struct kernel_code){0};
    memcpy(&result->facts, deserialize_span(&reader).data, sizeof result->facts);
    bytes_append(log, messages.data, messages.size);
    if (status == COMPILER_OK)
        bytes_append(&result->image, image.data, image.size);
    bytes_free(&reply);
    return status;
}

/* The linker sends the driver's calls of the two entry points to these. */
__typeof__(compiler_compile) remote_compile __asm__("__wrap_compiler_compile");
__typeof__(compiler_generate) remote_generate __asm__("__wrap_compiler_generate");

enum compiler_status remote_compile(const struct compiler_target *target, const struct compiler_input *input,
                                    const char *options, enum module_stage stage, struct module **module,
                                    struct bytes *log)
{
    struct bytes request = start_request(target, REQUEST_MODULE);
    serialize_text(&request, options);
    serialize_u32(&request, stage);
    serialize_u32(&request, input->is_spirv);
    serialize_span(&request, (struct span){input->text, input->size});
    serialize_span(&request, (struct span){(const char *)input->constants,
                                           input->constant_count * sizeof *input->constants});
    serialize_u32(&request, input->header_count);
    for (size_t i = 0; i < input->header_count; i++) {
        serialize_text(&request, input->headers[i].name);
        serialize_span(&request, (struct span){input->headers[i].text, input->headers[i].size});
    }
    struct kernel_code binary;
    enum compiler_status status = ask(&request, &binary, log);
    if (status == COMPILER_OK)
        status = module_from_binary(target, span_of(&binary.image), module, log);
    bytes_free(&binary.image);
    return status;
}

enum compiler_status remote_generate(struct module *module, const struct kernel_description *kernel,
                                     const struct specialization *specialization, struct kernel_code *code,
                                     struct bytes *log)
{
    const struct module_description *description = module_describe(module);
    struct bytes request = start_request(module->target, REQUEST_CODE);
    serialize_span(&request, span_of(&module->saved));
    serialize_u32(&request,
                  kernel == description->initializer ? INITIALIZER_NUMBER : kernel - description->kernels);
    serialize_span(&request, (struct span){(const char *)specialization, sizeof *specialization});
    return ask(&request, code, log);
}
