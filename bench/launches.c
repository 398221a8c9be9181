/* Times a job from its source to its last launch. Nothing untimed happens in between, since a driver could
 * use a pause to compile. */
#include "launches.h"

#include <stdlib.h>
#include <string.h>

enum { STEADY_WINDOW = 9 };

static const double steady_tolerance = 1.15;

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static double median(const double *values, int count)
{
    double sorted[LONG_RUN];

    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    return sorted[count / 2];
}

/* Finds the first launch that is near the steady time and begins a window whose median is near it too, so
 * that one lucky launch does not count. */
static int find_steady_launch(const double *seconds, int count, double steady)
{
    double limit = steady_tolerance * steady;

    for (int i = 0; i < count; i++)
        if (seconds[i] <= limit && median(seconds + i, MIN(STEADY_WINDOW, count - i)) <= limit)
            return i + 1;
    return count;
}

static struct launch_times await_launches(struct job *job, struct launch_plan plan, double start)
{
    struct launch_times times = {0};
    double seconds[LONG_RUN];

    do {
        seconds[times.count++] = job_time(job, 1);
        times.total = seconds_now() - start;
        if (times.count == SHORT_RUN)
            times.after_short_run = times.total;
        if (times.count % MEDIUM_RUN == 0)
            times.after_hundreds[times.count / MEDIUM_RUN - 1] = times.total;
    } while (times.count < plan.min_count || (times.count < plan.max_count && times.total < plan.seconds));

    int quarter = (times.count + 3) / 4;
    for (int i = 1; i < times.count; i++)
        times.longest = fmax(times.longest, seconds[i]);
    times.steady = median(seconds + times.count - quarter, quarter);
    times.steady_from = find_steady_launch(seconds, times.count, times.steady);
    return times;
}

struct launch_times time_launches(struct job *job, struct launch_plan plan)
{
    double start = seconds_now();

    job_set_up_kernel(job);
    if (plan.awaited)
        return await_launches(job, plan, start);
    job_time(job, plan.max_count);
    return (struct launch_times){.count = plan.max_count, .total = seconds_now() - start};
}
