/* The timed part of a whole run. A whole run builds a job's kernel in a fresh process, and launches it many
 * times. */
#pragma once

#include "job.h"

enum { SHORT_RUN = 10, MEDIUM_RUN = 100, LONG_RUN = 1000 };

struct launch_plan {
    bool awaited; /* The host waits for each launch; otherwise it waits once, after queuing all of them. */
    /* An awaited run has at least `min_count` launches, and then goes on until `seconds` have passed or it
     * has `max_count`. A queued run has `max_count`. */
    int min_count, max_count;
    double seconds;
};

/* All times are in seconds. `total` and the `after` times include the build. */
struct launch_times {
    int count;
    double total;

    /* Only an awaited run sets the remaining members. */
    double after_short_run;
    double after_hundreds[LONG_RUN / MEDIUM_RUN];
    double longest;  /* The longest launch after the first, which may have to compile. */
    double steady;   /* The median of the last quarter of the launches. */
    int steady_from; /* The number, from 1, of the launch with which the steady speed was reached. */
};

struct launch_times time_launches(struct job *job, struct launch_plan plan);
