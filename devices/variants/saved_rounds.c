/* Keeps the outcome of a base variant's tuning rounds in the disk cache, so that the next process starts with
 * the winner. An entry is an array of struct round_summary, with the most recently changed round first. */
#include "devices/variants/tuning_round.h"

#include <string.h>
#include <unistd.h>

/* The other slots of a base stay free for values that no earlier process had. */
enum { MOST_SAVED = MAX_TUNING_ROUNDS / 2, RETRY_MICROSECONDS = 100 };

/* Code is shared by all devices of one target, but its speed is not. */
struct entry_key {
    uint8_t code[COMPILER_CODE_KEY_SIZE];
    char device[sizeof((struct device_capabilities *)0)->name];
    uint32_t compute_units;
};

static void make_key(const struct base_variant *base, struct entry_key *key)
{
    const struct device_program *program = base->table->program;
    const struct device_capabilities *capabilities = &program->device->capabilities;
    *key = (struct entry_key){.compute_units = capabilities->compute_units};
    compiler_code_key(program->module, base->table->kernel, &base->variant.specialization, key->code);
    memcpy(key->device, capabilities->name, strlen(capabilities->name));
}

static size_t read_entry(const struct entry_key *key, struct round_summary summaries[MOST_SAVED])
{
    struct bytes entry = {0};
    size_t count = 0;
    if (compiler_cache_load(key, sizeof *key, &entry)) {
        count = MIN(entry.size / sizeof *summaries, MOST_SAVED);
        memcpy(summaries, entry.data, count * sizeof *summaries);
    }
    bytes_free(&entry);
    return count;
}

void saved_rounds_load(struct base_variant *base)
{
    struct entry_key key;
    struct round_summary summaries[MOST_SAVED];
    make_key(base, &key);
    for (size_t i = 0, count = read_entry(&key, summaries); i < count; i++)
        round_create(base, &summaries[i], 0);
}

static void write_entry(const struct base_variant *base, const struct round_summary *summary)
{
    struct entry_key key;
    make_key(base, &key);
    struct round_summary old[MOST_SAVED], merged[MOST_SAVED] = {*summary};
    size_t old_count = read_entry(&key, old), count = 1;
    for (size_t i = 0; i < old_count && count < MOST_SAVED; i++)
        if (!variant_same_specialization(&old[i].stable, &summary->stable))
            merged[count++] = old[i];
    compiler_cache_store(&key, sizeof key, merged, count * sizeof *merged);
}

/* One thread at a time writes for a round, so an older outcome never replaces a newer one. */
static void write_changes(void *argument)
{
    struct tuning_round *round = argument;
    unsigned written;
    do {
        written = round->unsaved_changes;
        while (atomic_flag_test_and_set(&round->meter.is_reporting))
            usleep(RETRY_MICROSECONDS);
        struct round_summary summary = round->summary;
        atomic_flag_clear(&round->meter.is_reporting);
        write_entry(round->base, &summary);
    } while (atomic_fetch_sub(&round->unsaved_changes, written) != written);
    variants_unref(round->base->table->program);
}

void saved_rounds_store(struct tuning_round *round)
{
    if (atomic_fetch_add(&round->unsaved_changes, 1) == 0 && !background_start_thread(round, write_changes))
        round->unsaved_changes = 0;
}
