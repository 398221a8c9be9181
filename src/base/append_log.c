/* Appends records to a shared file. */
#include "base/append_log.h"

#include "base/log.h"
#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void write_text(const struct append_log *log, int file, const char *text)
{
    size_t size = strlen(text);

    if (write(file, text, size) != (ssize_t)size)
        log_print(LOG_ERROR, "%s: a record could not be written", log->setting);
}

static int open_file(const struct append_log *log)
{
    const char *path = log->path();
    if (!*path)
        return -1;

    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        log_print(LOG_ERROR, "%s: cannot open %s: %s", log->setting, path, strerror(errno));
        return -1;
    }
    os_lock_file(file);
    if (lseek(file, 0, SEEK_END) == 0)
        write_text(log, file, log->preamble);
    os_unlock_file(file);
    return file;
}

bool append_log_is_on(struct append_log *log)
{
    int state = atomic_load(&log->state);

    if (!state) {
        int file = open_file(log);
        if (!atomic_compare_exchange_strong(&log->state, &state, file < 0 ? -1 : file + 1) && file >= 0)
            close(file);
        state = atomic_load(&log->state);
    }
    return state > 0;
}

void append_log_append(struct append_log *log, struct bytes *record)
{
    if (append_log_is_on(log) && !record->failed)
        write_text(log, atomic_load(&log->state) - 1, bytes_text(record));
    bytes_free(record);
}
