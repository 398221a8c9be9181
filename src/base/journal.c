/* Appends records to a shared file. */
#include "base/journal.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static void write_text(const struct journal *journal, int file, const char *text)
{
    size_t size = strlen(text);

    if (write(file, text, size) != (ssize_t)size)
        log_print(LOG_ERROR, "%s: a record could not be written", journal->setting);
}

static int open_file(const struct journal *journal)
{
    const char *path = journal->path();
    if (!*path)
        return -1;

    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        log_print(LOG_ERROR, "%s: cannot open %s: %s", journal->setting, path, strerror(errno));
        return -1;
    }
    flock(file, LOCK_EX);
    if (lseek(file, 0, SEEK_END) == 0)
        write_text(journal, file, journal->preamble);
    flock(file, LOCK_UN);
    return file;
}

bool journal_is_on(struct journal *journal)
{
    int state = atomic_load(&journal->state);

    if (!state) {
        int file = open_file(journal);
        if (!atomic_compare_exchange_strong(&journal->state, &state, file < 0 ? -1 : file + 1) && file >= 0)
            close(file);
        state = atomic_load(&journal->state);
    }
    return state > 0;
}

void journal_append(struct journal *journal, struct bytes *record)
{
    if (journal_is_on(journal) && !record->failed)
        write_text(journal, atomic_load(&journal->state) - 1, bytes_text(record));
    bytes_free(record);
}
