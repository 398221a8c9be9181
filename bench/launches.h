/* The timed part of a whole run: building a job's kernel and launching it many times. */
#pragma once

#include "job.h"

enum { SHORT_RUN = 10, MEDIUM_RUN = 100, LONG_RUN = 1000 };

struct launch_plan {
    bool awaited;    /* The host waits for each launch; otherwise it waits once, after queuing all of them. */
    int least, most; /* Launches. An awaited run stops between the two when `seconds` have passed. */
    double seconds;
};

/* All times are in seconds. `total` and the `after` times include the build. */
struct launch_times {
    int count;
    double total;

    /* Only an awaited run has these. */
    double after_short_run;
    double after_hundreds[LONG_RUN / MEDIUM_RUN];
    double longest;  /* Of the launches after the first, which may have to compile. */
    double steady;   /* The median of the last quarter of the launches. */
    int steady_from; /* The number, from 1, of the launch with which the steady speed was reached. */
};

struct launch_times time_launches(struct job *job, struct launch_plan plan);
