/* The oracle's scheduler. Each work-item of a group is a coroutine that runs until it must meet others; when
 * all are waiting, those in the narrowest kind of meeting go on. The active lanes of a sub-group are those
 * whose place in the source is earliest. */
#include "reference.h"

#include "reference_calls.h"

#include <ucontext.h>

enum { LARGEST_GROUP = 256, STACK_SIZE = 256 * 1024, LONGEST_PATH = 16 };

struct item {
    ucontext_t context;
    enum party party; /* NOBODY once it has returned. */
    unsigned long brought, shown;
    bool came;
    uint64_t path[LONGEST_PATH]; /* Each step has a site in its upper half and a round in its lower. */
    int depth;
    char stack[STACK_SIZE];
};

static struct item items[LARGEST_GROUP];
static ucontext_t scheduler;
static struct {
    void *kernel;
    const uintptr_t *arguments;
    struct range range;
    size_t sub_group_size, group[3], size[3], count, member;
    enum party party;
} now;

static size_t local_id(unsigned dimension)
{
    size_t rest = now.member;

    for (unsigned d = 0; d < dimension; d++)
        rest /= now.size[d];
    return rest % now.size[dimension];
}

static size_t first_of_party(enum party party)
{
    return party == WORK_GROUP ? 0 : now.member - now.member % now.sub_group_size;
}

unsigned long reference_id(enum id id, unsigned dimension)
{
    size_t offset = now.range.offset[dimension], group = now.group[dimension];

    switch (id) {
    case GLOBAL_ID:      return offset + group * now.range.local[dimension] + local_id(dimension);
    case GLOBAL_OFFSET:  return offset;
    case LOCAL_ID:       return local_id(dimension);
    case LOCAL_SIZE:     return now.size[dimension];
    case GROUP_ID:       return group;
    case MEMBER:         return now.member;
    case SUB_GROUP_ID:   return now.member / now.sub_group_size;
    case LANE:           return now.member % now.sub_group_size;
    case SUB_GROUP_SIZE: return MIN(now.sub_group_size, now.count - first_of_party(SUB_GROUP));
    }
    abort();
}

void reference_place(int depth, unsigned site)
{
    assert_true(depth < LONGEST_PATH);
    items[now.member].path[depth] = (uint64_t)site << 32;
    items[now.member].depth = depth + 1;
}

void reference_next_round(int depth)
{
    items[now.member].path[depth]++;
}

int reference_depth(void)
{
    return items[now.member].depth;
}

void reference_meet(enum party party, unsigned long value)
{
    struct item *item = &items[now.member];

    item->party = party;
    item->brought = value;
    swapcontext(&item->context, &scheduler);
}

int reference_came(unsigned long who)
{
    return items[first_of_party(now.party) + who].came;
}

unsigned long reference_value(unsigned long who)
{
    return items[first_of_party(now.party) + who].shown;
}

/* A kernel ignores the arguments that it does not have. */
static void run_item(void)
{
    const uintptr_t *a = now.arguments;
    void (*kernel)(uintptr_t, ...) = (void (*)(uintptr_t, ...))now.kernel;

    kernel(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
           a[15], a[16], a[17], a[18], a[19], a[20], a[21], a[22], a[23]);
    items[now.member].party = NOBODY;
}

static void start_item(struct item *item)
{
    getcontext(&item->context);
    item->context.uc_stack = (stack_t){.ss_sp = item->stack, .ss_size = STACK_SIZE};
    item->context.uc_link = &scheduler;
    item->party = WORK_GROUP;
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
        if (lanes[i].came && (!earliest || is_earlier(&lanes[i], earliest)))
            earliest = &lanes[i];
    for (size_t i = 0; earliest && i < count; i++)
        lanes[i].came &= !is_earlier(earliest, &lanes[i]);
}

static bool hold_meeting(void)
{
    now.party = NOBODY;
    for (size_t i = 0; i < now.count; i++)
        now.party = MIN(now.party, items[i].party);
    for (size_t i = 0; i < now.count; i++) {
        items[i].came = items[i].party == now.party;
        items[i].shown = items[i].brought;
        if (now.party == WORK_GROUP && !items[i].came)
            fail_msg("the kernel is undefined: a work-item returned while others wait at a barrier");
    }
    for (size_t first = 0; now.party == ACTIVE_LANES && first < now.count; first += now.sub_group_size)
        admit_earliest_lanes(&items[first], MIN(now.sub_group_size, now.count - first));
    return now.party != NOBODY;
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
    while (hold_meeting())
        for (now.member = 0; now.member < now.count; now.member++)
            if (items[now.member].came)
                swapcontext(&scheduler, &items[now.member].context);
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
