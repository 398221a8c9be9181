/* Finds included files, records the look-ups, and checks a record against the file system. */
#include "compiler/frontend/includes.h"

#include "base/file.h"
#include "compiler/module/digest.h"

#include <string.h>

/* The st_dev of embedded headers, which no file system has. Their folders use the numbers just below it. */
static const uint64_t embedded_device = UINT64_MAX;

/* Whether the normalised path from `start` to `end` has a last component that ".." can remove. If so, *folder
 * is where that component starts. */
static bool ends_in_plain_folder(const char *start, const char *end, const char **folder)
{
    *folder = end;
    if (end - start < 2)
        return false;
    for (*folder = end - 1; *folder > start && (*folder)[-1] != '/';)
        (*folder)--;
    return strncmp(*folder, "../", 3) != 0;
}

/* Removes "." and "folder/.." from a path, and appends a slash. A folder's normalised path is then a prefix
 * of the paths of everything in it. */
static const char *normalize(struct arena *arena, const char *path)
{
    char *start = arena_allocate(arena, strlen(path) + 2, 1), *end = start;
    if (*path == '/')
        *end++ = '/';
    while (*(path += strspn(path, "/"))) {
        size_t length = strcspn(path, "/");
        const char *folder = NULL;
        if (length == 2 && !strncmp(path, "..", 2) && ends_in_plain_folder(start, end, &folder)) {
            end -= end - folder;
        } else if (length != 1 || *path != '.') {
            end = mempcpy(end, path, length);
            *end++ = '/';
        }
        path += length;
    }
    *end = 0;
    return start;
}

void includes_embed(struct includes *includes, const char *name, struct span text)
{
    struct include header = {INCLUDE_FILE, normalize(includes->arena, name), text, embedded_device,
                             includes->embedded.count};
    ARRAY_PUSH(includes->arena, includes->embedded, header);
}

static struct include find_embedded(const struct includes *includes, const char *path)
{
    const char *name = normalize(includes->arena, path);
    size_t length = strlen(name);
    struct include found = {0};
    for (size_t i = 0; length && i < includes->embedded.count; i++) {
        const struct include *header = &includes->embedded.items[i];
        if (!strcmp(header->path, name))
            return *header;
        if (!found.kind && !strncmp(header->path, name, length))
            found = (struct include){INCLUDE_FOLDER, .device = embedded_device - length, .inode = i};
    }
    return found;
}

/* Reads a path from the file system. A pipe or a device counts as missing, because reading it could block the
 * build for ever. */
static struct include look_up(const char *path, size_t limit, struct bytes *text)
{
    struct stat status;
    enum include_kind kind = INCLUDE_MISSING;
    if (file_read(path, limit, text, &status))
        kind = INCLUDE_FILE;
    else if (S_ISREG(status.st_mode))
        kind = INCLUDE_TOO_LARGE;
    else if (!stat(path, &status) && S_ISDIR(status.st_mode))
        kind = INCLUDE_FOLDER;
    return (struct include){kind, path, span_of(text), status.st_dev, status.st_ino};
}

static void record_look_up(struct bytes *record, const struct include *include)
{
    struct digest digest = digest_of(include->text.data, include->text.size);
    serialize_text(record, include->path);
    serialize_u32(record, include->kind);
    serialize_span(record, (struct span){(const char *)digest.bytes, sizeof digest});
}

struct include includes_find(struct includes *includes, const char *path)
{
    for (size_t i = 0; i < includes->seen.count; i++)
        if (!strcmp(includes->seen.items[i].path, path))
            return includes->seen.items[i];
    struct include found = find_embedded(includes, path);
    if (found.kind)
        return found;

    struct bytes text = {0};
    found = look_up(arena_print(includes->arena, "%s", path), COMPILER_MAX_SOURCE_SIZE - includes->total_size,
                    &text);
    found.text.data = arena_copy(includes->arena, found.text.data, found.text.size + 1);
    bytes_free(&text);
    includes->total_size += found.text.size;
    record_look_up(&includes->record, &found);
    ARRAY_PUSH(includes->arena, includes->seen, found);
    return found;
}

bool includes_are_unchanged(struct span record)
{
    struct deserializer reader = {.rest = record};
    struct bytes now = {0};
    while (reader.rest.size && !reader.failed) {
        struct bytes text = {0};
        struct include include = look_up(deserialize_span(&reader).data, COMPILER_MAX_SOURCE_SIZE, &text);
        record_look_up(&now, &include);
        bytes_free(&text);
        deserialize_u32(&reader);
        deserialize_span(&reader);
    }
    bool unchanged =
        !now.failed && now.size == record.size && !memcmp(bytes_text(&now), record.data, now.size);
    bytes_free(&now);
    return unchanged;
}
