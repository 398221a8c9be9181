/* The folders of a test run. The scratch folder is private to the run. The build folder is found from the
 * program's own path, so that it can be moved. */
#include "support/internal.h"

#include <ftw.h>
#include <libgen.h>
#include <sys/stat.h>

char *scratch_path(struct fixture *fixture, const char *name)
{
    return format_text(fixture, "%s/%s", getenv("TEST_SCRATCH"), name);
}

char *built_path(struct fixture *fixture, const char *name)
{
    char *program = realpath("/proc/self/exe", NULL);

    assert_non_null(program);
    fixture_own(fixture, program, free);
    return format_text(fixture, "%s/%s", dirname(dirname(program)), name);
}

static void make_parent_folders(const char *path)
{
    char copy[strlen(path) + 1];

    memcpy(copy, path, sizeof copy);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(copy, 0700);
        *slash = '/';
    }
}

void write_file(const char *path, const void *bytes, size_t size)
{
    make_parent_folders(path);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

char *read_file(struct fixture *fixture, const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    char *contents, block[4096];
    size_t length;

    if (!file)
        fail_msg("cannot read %s", path);
    FILE *copy = open_memstream(&contents, &length);
    assert_non_null(copy);
    while (!feof(file) && !ferror(file))
        fwrite(block, 1, fread(block, 1, sizeof block, file), copy);
    assert_false(ferror(file));
    fclose(file);
    assert_int_equal(fclose(copy), 0);
    fixture_own(fixture, contents, free);
    if (size)
        *size = length;
    return contents;
}

void sandbox_enter(void)
{
    struct fixture *fixture = fixture_open(0);
    const char *parent = getenv("TMPDIR"), *other_vendors = getenv("TEST_VENDORS");
    char *folder = mkdtemp(format_text(fixture, "%s/weft-test-XXXXXX", parent ? parent : "/tmp"));

    assert_non_null(folder);
    setenv("TEST_SCRATCH", folder, 1);
    const char *library = built_path(fixture, "libweft.so\n");
    write_file(scratch_path(fixture, "vendors/weft.icd"), library, strlen(library));
    const char *vendors = other_vendors ? other_vendors : scratch_path(fixture, "vendors");
    setenv("OCL_ICD_VENDORS", format_text(fixture, "%s/", vendors), 1); /* CUDA's loader needs the slash. */
    unsetenv("OCL_ICD_FILENAMES");
    setenv("XDG_CACHE_HOME", scratch_path(fixture, "cache"), 1);
    setenv("WEFT_VERIFY", "1", 0);
    fixture_close(fixture);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    remove(path);
    return 0;
}

void sandbox_leave(void)
{
    const char *folder = getenv("TEST_SCRATCH");

    if (folder)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
