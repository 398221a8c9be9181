/* Reads and replaces whole files. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool read_all(int file, size_t limit, struct bytes *contents)
{
    enum { CHUNK_SIZE = 256 << 10 };
    char *chunk = malloc(CHUNK_SIZE);
    ssize_t count = -1;
    while (chunk && (count = TEMP_FAILURE_RETRY(read(file, chunk, CHUNK_SIZE))) > 0 &&
           (size_t)count <= limit) {
        bytes_append(contents, chunk, count);
        limit -= count;
    }
    free(chunk);
    return !count && !contents->failed;
}

bool file_read(const char *path, size_t limit, struct bytes *contents, struct stat *status)
{
    *status = (struct stat){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return false;
    bool done = !fstat(file, status) && S_ISREG(status->st_mode) && (size_t)status->st_size <= limit &&
                read_all(file, limit, contents);
    close(file);
    return done;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

/* Creates a temporary file, and the folders on its path if they are missing. `name` ends in XXXXXX, which is
 * replaced. */
static int create_temporary(char *name)
{
    int file = mkostemp(name, O_CLOEXEC);
    if (file >= 0 || errno != ENOENT)
        return file;
    make_folders(name);
    memset(name + strlen(name) - 6, 'X', 6);
    return mkostemp(name, O_CLOEXEC);
}

static bool write_all(int file, const char *data, size_t size)
{
    /* Writing past the file size limit would raise SIGXFSZ, which ends the host process. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur)
        return false;
    while (size) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file, data, size));
        if (count <= 0)
            return false;
        data += count;
        size -= count;
    }
    return true;
}

bool file_replace(const char *path, const void *data, size_t size)
{
    struct bytes temporary = {0};
    bytes_print(&temporary, "%s.XXXXXX", path);
    int file = temporary.failed ? -1 : create_temporary(temporary.data);
    bool done = false;
    if (file >= 0) {
        done = write_all(file, data, size);
        done = !close(file) && done && !rename(temporary.data, path);
        if (!done)
            unlink(temporary.data);
    }
    bytes_free(&temporary);
    return done;
}
