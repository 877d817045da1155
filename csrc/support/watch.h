/* Interruption. Loops report their work, in rough nanoseconds, and give up once told to. */
#ifndef CURE_WATCH_H
#define CURE_WATCH_H

#include "cure.h"

/* Returns false, now and from then on, if the caller wants to stop. */
static inline bool cure_spend(cure_watch *watch, size_t work) {
    watch->work += work;
    if (watch->work >= CURE_WORK_BETWEEN_CHECKS && !watch->stopped) {
        watch->work = 0;
        watch->stopped = !watch->keep_going(watch->context);
    }
    return !watch->stopped;
}

static inline cure_status cure_watch_status(const cure_watch *watch) {
    return watch->stopped ? CURE_INTERRUPTED : CURE_OK;
}

#endif
