/* A plugin for QEMU 7.2 that counts the instructions which an AArch64 program executes in generated code, and
 * keeps evenly spaced samples of their sequence. Only one thread at a time may run such code.
 *
 * Whenever the program writes to its standard output, the plugin first writes a line there: the count since
 * the last write, and then each sample as hexadecimal bytes. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* ---- The part of QEMU's interface that is used, for which Debian has no header ---- */

struct translation;
struct instruction;

typedef void translation_callback(uint64_t plugin, struct translation *translation);
typedef void system_call_callback(uint64_t plugin, unsigned thread, int64_t number, uint64_t first,
                                  uint64_t second, uint64_t third, uint64_t fourth);
typedef void return_callback(uint64_t plugin, unsigned thread, int64_t number, int64_t result);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, translation_callback *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, system_call_callback *callback);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t plugin, return_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct translation *translation, void (*callback)(unsigned, void *),
                                          int flags, void *argument);
uint64_t qemu_plugin_tb_vaddr(const struct translation *translation);
size_t qemu_plugin_tb_n_insns(const struct translation *translation);
struct instruction *qemu_plugin_tb_get_insn(const struct translation *translation, size_t index);
const void *qemu_plugin_insn_data(const struct instruction *instruction);

const int qemu_plugin_version = 1;

/* ---- Counting ---- */

enum { GUEST_WRITE = 64, GUEST_MMAP = 222, MOST_REGIONS = 64, MOST_SAMPLES = 12, SAMPLE_LENGTH = 1000 };

struct block {
    size_t length;
    uint32_t words[];
};

/* Generated code lies in the anonymous mappings that are executable from the start. */
static struct region {
    uint64_t start, size;
} regions[MOST_REGIONS];
static unsigned region_count;
static _Thread_local uint64_t size_being_mapped;

/* Sample n starts at instruction (n + 1/2) * period. */
static struct tally {
    uint64_t executed, period;
    unsigned sample_count, filled;
    uint32_t samples[MOST_SAMPLES][SAMPLE_LENGTH];
} tally = {.period = SAMPLE_LENGTH};

/* Keeps the middle one of every three samples. */
static void thin_out(void)
{
    tally.sample_count /= 3;
    tally.period *= 3;
    for (unsigned i = 0; i < tally.sample_count; i++)
        memcpy(tally.samples[i], tally.samples[3 * i + 1], sizeof *tally.samples);
}

static void on_execution(unsigned thread, void *argument)
{
    const struct block *block = argument;
    (void)thread;
    tally.executed += block->length;
    if (tally.executed < tally.sample_count * tally.period + tally.period / 2)
        return;
    for (size_t i = 0; i < block->length && tally.filled < SAMPLE_LENGTH; i++)
        tally.samples[tally.sample_count][tally.filled++] = block->words[i];
    if (tally.filled < SAMPLE_LENGTH)
        return;
    tally.filled = 0;
    if (++tally.sample_count == MOST_SAMPLES)
        thin_out();
}

static bool is_generated(uint64_t address)
{
    for (unsigned i = 0; i < region_count; i++)
        if (address - regions[i].start < regions[i].size)
            return true;
    return false;
}

static void on_translation(uint64_t plugin, struct translation *translation)
{
    (void)plugin;
    if (!is_generated(qemu_plugin_tb_vaddr(translation)))
        return;
    size_t length = qemu_plugin_tb_n_insns(translation);
    struct block *block = malloc(sizeof *block + length * sizeof *block->words);
    if (!block)
        abort();
    block->length = length;
    for (size_t i = 0; i < length; i++)
        memcpy(&block->words[i], qemu_plugin_insn_data(qemu_plugin_tb_get_insn(translation, i)),
               sizeof(uint32_t));
    qemu_plugin_register_vcpu_tb_exec_cb(translation, on_execution, 0, block);
}

static void report(void)
{
    printf("%lu", (unsigned long)tally.executed);
    for (unsigned i = 0; i < tally.sample_count; i++)
        for (unsigned j = 0; j < SAMPLE_LENGTH; j++)
            printf("%s%08x", j ? "" : " ", __builtin_bswap32(tally.samples[i][j]));
    putchar('\n');
    fflush(stdout);
    tally = (struct tally){.period = SAMPLE_LENGTH};
}

static void on_system_call(uint64_t plugin, unsigned thread, int64_t number, uint64_t first, uint64_t second,
                           uint64_t third, uint64_t fourth)
{
    (void)plugin, (void)thread;
    size_being_mapped = number == GUEST_MMAP && third & PROT_EXEC && fourth & MAP_ANONYMOUS ? second : 0;
    if (number == GUEST_WRITE && first == 1)
        report();
}

static void on_return(uint64_t plugin, unsigned thread, int64_t number, int64_t result)
{
    (void)plugin, (void)thread, (void)number;
    if (size_being_mapped && result > 0 && region_count < MOST_REGIONS)
        regions[region_count++] = (struct region){result, size_being_mapped};
}

int qemu_plugin_install(uint64_t plugin, const void *information, int count, char **arguments)
{
    (void)information, (void)count, (void)arguments;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    qemu_plugin_register_vcpu_syscall_ret_cb(plugin, on_return);
    return 0;
}
