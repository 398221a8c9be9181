/* Prints and records findings, and counts their repeats. */
#include "runtime/check/findings.h"

#include "base/append_log.h"
#include "base/json.h"
#include "base/list.h"
#include "base/mutex.h"
#include "base/settings.h"
#include "compiler/compiler.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct entry {
    struct list link;
    struct bytes key, headline, members;
    pid_t process;
    uint64_t number, count, first_count;
};

static const char *report_path(void)
{
    return settings()->report_path;
}

static struct append_log report = {.setting = "WEFT_REPORT", .path = report_path, .preamble = ""};

static struct mutex lock = MUTEX_INITIALIZER(LOCK_FINDINGS); /* Guards the two variables below. */
static struct list entries = LIST_INITIALIZER(entries);
static uint64_t entry_count;

bool findings_are_on(void)
{
    static atomic_int state; /* It is 0 until the first call, and then 1 for on or -1 for off. */

    if (!atomic_load_explicit(&state, memory_order_relaxed)) {
        bool is_on = compiler_check_level() != CHECK_NOTHING;
        /* The report file is created now, so that a tool can tell a clean run from one that was not checked.
         */
        if (is_on)
            append_log_is_on(&report);
        atomic_store(&state, is_on ? 1 : -1);
    }
    return atomic_load_explicit(&state, memory_order_relaxed) > 0;
}

static void print_identity(struct bytes *out, const struct finding *finding)
{
    json_print_member(out, "kind", finding->kind);
    json_print_member(out, "call", finding->call);
    json_print_member(out, "kernel", finding->kernel);
    json_print_member(out, "file", finding->file);
    json_print_member(out, "argument", finding->argument);
    if (finding->line)
        bytes_print(out, ",\"line\":%" PRIu32, finding->line);
}

static void print_key(struct bytes *key, const struct finding *finding)
{
    print_identity(key, finding);
    for (const char *at = finding->message; !finding->kernel && *at; at++)
        if (!isxdigit((unsigned char)*at))
            bytes_append(key, at, 1);
}

static void print_members(struct bytes *out, const struct finding *finding)
{
    const uint64_t *id = finding->work_item;

    json_print_member(out, "severity", finding->kernel ? "error" : "warning");
    print_identity(out, finding);
    json_print_member(out, "message", finding->message);
    json_print_member(out, "source", finding->source_text);
    if (finding->kernel)
        bytes_print(out, ",\"work_item\":[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", id[0], id[1], id[2]);
    if (finding->has_range)
        bytes_print(out, ",\"offset\":%" PRId64 ",\"size\":%" PRIu64, finding->offset, finding->size);
}

static void print_headline(struct bytes *out, const struct finding *finding)
{
    if (finding->line)
        bytes_print(out, "%s:%" PRIu32 ": ", finding->file ? finding->file : "", finding->line);
    if (finding->call)
        bytes_print(out, "%s: ", finding->call);
    bytes_print(out, "%s", finding->message);
}

static void announce(const struct entry *entry, const struct finding *finding)
{
    const uint64_t *id = finding->work_item;
    const char *label = finding->kernel ? "error:" : "warning:";
    bool has_color = isatty(STDERR_FILENO) && !settings()->no_color;
    struct bytes text = {0};

    bytes_print(&text, has_color ? "weft: \033[1;31m%s\033[0m %s\n" : "weft: %s %s\n", label,
                bytes_text(&entry->headline));
    if (finding->source_text)
        bytes_print(&text, "%6" PRIu32 " | %s\n", finding->line, finding->source_text);
    if (finding->kernel) {
        bytes_print(&text, "       in kernel %s, work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")",
                    finding->kernel, id[0], id[1], id[2]);
        bytes_print(&text, finding->count > 1 ? ", and %" PRIu64 " more times\n" : "\n", finding->count - 1);
    }
    (void)fputs(bytes_text(&text), stderr);
    bytes_free(&text);
}

/* A later record with the same process and number replaces an earlier one. */
static void record(const struct entry *entry)
{
    struct bytes line = {0};

    bytes_print(&line, "{\"process\":%d,\"number\":%" PRIu64 ",\"count\":%" PRIu64 "%s}\n", entry->process,
                entry->number, entry->count, bytes_text(&entry->members));
    append_log_append(&report, &line);
}

static struct entry *find_entry(const struct bytes *key)
{
    LIST_FOR_EACH (node, &entries) {
        struct entry *entry = CONTAINER_OF(node, struct entry, link);
        if (entry->process == getpid() && !strcmp(bytes_text(&entry->key), bytes_text(key)))
            return entry;
    }
    return NULL;
}

void findings_add(const struct finding *finding)
{
    struct bytes key = {0};

    print_key(&key, finding);
    mutex_lock(&lock);
    struct entry *entry = find_entry(&key);
    if (entry) {
        entry->count += finding->count;
    } else if ((entry = malloc(sizeof *entry))) {
        *entry = (struct entry){.process = getpid(), .number = ++entry_count, .count = finding->count};
        entry->first_count = entry->count;
        print_key(&entry->key, finding);
        print_headline(&entry->headline, finding);
        print_members(&entry->members, finding);
        list_append(&entries, &entry->link);
        announce(entry, finding);
        record(entry);
    }
    mutex_unlock(&lock);
    bytes_free(&key);
}

/* Reports the totals of repeated findings at exit, after report_leaks has run. It does not wait for the lock,
 * which a forked child may have inherited locked. */
__attribute__((destructor(101))) static void count_repeats(void)
{
    if (!mutex_try_lock(&lock))
        return;
    LIST_FOR_EACH (node, &entries) {
        struct entry *entry = CONTAINER_OF(node, struct entry, link);
        if (entry->process != getpid() || entry->count == entry->first_count)
            continue;
        (void)fprintf(stderr, "weft: %" PRIu64 " times in all: %s\n", entry->count,
                      bytes_text(&entry->headline));
        record(entry);
    }
    mutex_unlock(&lock);
}
