/* The scheduler of the reference build. Each work-item of a group is a coroutine that runs until it reaches a
 * collective call. When all are waiting, those whose call has the narrowest scope resume. The active lanes of
 * a sub-group are those whose position in the source is earliest. */
#include "reference.h"

#include "reference_calls.h"

#include <ucontext.h>

enum { LARGEST_GROUP = 256, STACK_SIZE = 256 * 1024, LONGEST_PATH = 16 };

struct item {
    ucontext_t context;
    enum scope scope; /* The scope at which the item waits, or SCOPE_NONE once it has returned. */
    unsigned long contributed, published;
    bool took_part;
    uint64_t
        path[LONGEST_PATH]; /* Each entry has a site in its upper half and a loop iteration in its lower. */
    int depth;
    char stack[STACK_SIZE];
};

static struct item items[LARGEST_GROUP];
static ucontext_t scheduler;
static struct {
    void *kernel;
    const uintptr_t *arguments;
    struct range range;
    size_t sub_group_size, group[3], size[3], count, item;
    enum scope scope;
} now;

static size_t local_id(unsigned dimension)
{
    size_t rest = now.item;

    for (unsigned d = 0; d < dimension; d++)
        rest /= now.size[d];
    return rest % now.size[dimension];
}

static size_t first_in_scope(enum scope scope)
{
    return scope == SCOPE_WORK_GROUP ? 0 : now.item - now.item % now.sub_group_size;
}

unsigned long reference_id(enum id id, unsigned dimension)
{
    size_t offset = now.range.offset[dimension], group = now.group[dimension];

    switch (id) {
    case GLOBAL_ID:       return offset + group * now.range.local[dimension] + local_id(dimension);
    case GLOBAL_OFFSET:   return offset;
    case LOCAL_ID:        return local_id(dimension);
    case LOCAL_SIZE:      return now.size[dimension];
    case GROUP_ID:        return group;
    case LOCAL_LINEAR_ID: return now.item;
    case SUB_GROUP_ID:    return now.item / now.sub_group_size;
    case LANE:            return now.item % now.sub_group_size;
    case SUB_GROUP_SIZE:  return MIN(now.sub_group_size, now.count - first_in_scope(SCOPE_SUB_GROUP));
    }
    abort();
}

void reference_place(int depth, unsigned site)
{
    assert_true(depth < LONGEST_PATH);
    items[now.item].path[depth] = (uint64_t)site << 32;
    items[now.item].depth = depth + 1;
}

void reference_next_round(int depth)
{
    items[now.item].path[depth]++;
}

int reference_depth(void)
{
    return items[now.item].depth;
}

void reference_collective(enum scope scope, unsigned long value)
{
    struct item *item = &items[now.item];

    item->scope = scope;
    item->contributed = value;
    swapcontext(&item->context, &scheduler);
}

int reference_took_part(unsigned long who)
{
    return items[first_in_scope(now.scope) + who].took_part;
}

unsigned long reference_value(unsigned long who)
{
    return items[first_in_scope(now.scope) + who].published;
}

/* Runs the current work-item. The kernel is passed MOST_ARGUMENTS values, and ignores those that it does not
 * declare. */
static void run_item(void)
{
    const uintptr_t *a = now.arguments;
    void (*kernel)(uintptr_t, ...) = (void (*)(uintptr_t, ...))now.kernel;

    kernel(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
           a[15], a[16], a[17], a[18], a[19], a[20], a[21], a[22], a[23]);
    items[now.item].scope = SCOPE_NONE;
}

static void start_item(struct item *item)
{
    getcontext(&item->context);
    item->context.uc_stack = (stack_t){.ss_sp = item->stack, .ss_size = STACK_SIZE};
    item->context.uc_link = &scheduler;
    item->scope = SCOPE_WORK_GROUP;
    makecontext(&item->context, run_item, 0);
}

static bool is_earlier(const struct item *a, const struct item *b)
{
    for (int i = 0; i < MIN(a->depth, b->depth); i++)
        if (a->path[i] != b->path[i])
            return a->path[i] < b->path[i];
    return false;
}

static void admit_earliest_lanes(struct item *lanes, size_t count)
{
    const struct item *earliest = NULL;

    for (size_t i = 0; i < count; i++)
        if (lanes[i].took_part && (!earliest || is_earlier(&lanes[i], earliest)))
            earliest = &lanes[i];
    for (size_t i = 0; earliest && i < count; i++)
        lanes[i].took_part &= !is_earlier(earliest, &lanes[i]);
}

static bool choose_participants(void)
{
    now.scope = SCOPE_NONE;
    for (size_t i = 0; i < now.count; i++)
        now.scope = MIN(now.scope, items[i].scope);
    for (size_t i = 0; i < now.count; i++) {
        items[i].took_part = items[i].scope == now.scope;
        items[i].published = items[i].contributed;
        if (now.scope == SCOPE_WORK_GROUP && !items[i].took_part)
            fail_msg("the kernel is undefined: a work-item returned while others wait at a barrier");
    }
    for (size_t first = 0; now.scope == SCOPE_ACTIVE_LANES && first < now.count; first += now.sub_group_size)
        admit_earliest_lanes(&items[first], MIN(now.sub_group_size, now.count - first));
    return now.scope != SCOPE_NONE;
}

static void run_group(void)
{
    now.count = 1;
    for (int d = 0; d < 3; d++) {
        now.size[d] = MIN(now.range.local[d], now.range.global[d] - now.group[d] * now.range.local[d]);
        now.count *= now.size[d];
    }
    assert_true(now.count <= LARGEST_GROUP);
    for (size_t i = 0; i < now.count; i++)
        start_item(&items[i]);
    while (choose_participants())
        for (now.item = 0; now.item < now.count; now.item++)
            if (items[now.item].took_part)
                swapcontext(&scheduler, &items[now.item].context);
}

void reference_run(void *kernel, const uintptr_t *arguments, struct range range, size_t sub_group_size)
{
    size_t groups[3];

    for (int d = 0; d < 3; d++) {
        range.global[d] = MAX(range.global[d], 1);
        range.local[d] = MAX(range.local[d], 1);
        groups[d] = divide_up(range.global[d], range.local[d]);
    }
    now.kernel = kernel;
    now.arguments = arguments;
    now.range = range;
    now.sub_group_size = sub_group_size;
    for (now.group[2] = 0; now.group[2] < groups[2]; now.group[2]++)
        for (now.group[1] = 0; now.group[1] < groups[1]; now.group[1]++)
            for (now.group[0] = 0; now.group[0] < groups[0]; now.group[0]++)
                run_group();
}
