/* Appends records to a shared file. */
#include "base/append_log.h"

#include "base/log.h"
#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void write_text(const struct append_log *append_log, int file, const char *text)
{
    size_t size = strlen(text);

    if (write(file, text, size) != (ssize_t)size)
        log_print(LOG_ERROR, "%s: a record could not be written", append_log->setting);
}

static int open_file(const struct append_log *append_log)
{
    const char *path = append_log->path();
    if (!*path)
        return -1;

    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        log_print(LOG_ERROR, "%s: cannot open %s: %s", append_log->setting, path, strerror(errno));
        return -1;
    }
    os_lock_file(file);
    if (lseek(file, 0, SEEK_END) == 0)
        write_text(append_log, file, append_log->preamble);
    os_unlock_file(file);
    return file;
}

bool append_log_is_on(struct append_log *append_log)
{
    int state = atomic_load(&append_log->state);

    if (!state) {
        int file = open_file(append_log);
        if (!atomic_compare_exchange_strong(&append_log->state, &state, file < 0 ? -1 : file + 1) &&
            file >= 0)
            close(file);
        state = atomic_load(&append_log->state);
    }
    return state > 0;
}

void append_log_append(struct append_log *append_log, struct bytes *record)
{
    if (append_log_is_on(append_log) && !record->failed)
        write_text(append_log, atomic_load(&append_log->state) - 1, bytes_text(record));
    bytes_free(record);
}
