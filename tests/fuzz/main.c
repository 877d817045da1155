/* Runs a scenario on each vector path, and with each kind of fault. */
#define _POSIX_C_SOURCE 200112L /* For posix_memalign. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "support/watch.h"

enum { MOST_BUFFERS = 128 };
static const size_t NEVER = SIZE_MAX;

static void *buffers[MOST_BUFFERS];
static size_t n_buffers, n_allocations, failing_allocation;

void *buffer(size_t count, size_t item_bytes) {
    assert(n_buffers < MOST_BUFFERS);
    return buffers[n_buffers++] = malloc(count * item_bytes);
}

void record(run *current, double result) {
    uint64_t bits;
    memcpy(&bits, &result, sizeof bits);
    current->digest = (current->digest ^ bits ^ current->digest >> 32) * 0x100000001B3u;
}

/* The Makefile compiles the core with these two in place of the C library's. */

void *fallible_malloc(size_t bytes) {
    return n_allocations++ == failing_allocation ? NULL : malloc(bytes);
}

int fallible_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    assert(bytes > 0); /* Windows's counterpart aborts on zero. */
    return n_allocations++ == failing_allocation ? ENOMEM
                                                 : posix_memalign(memory, alignment, bytes);
}

static bool count_check(void *n_checks) {
    ++*(size_t *)n_checks;
    return true;
}

static bool stop(void *context) {
    (void)context;
    return false;
}

static cure_status play(run *current, size_t allocation_to_fail) {
    cure_status (*const scenarios[])(run *) = {
        fuzz_merging, fuzz_merging, fuzz_searching, fuzz_graph, fuzz_tree, fuzz_joining, fuzz_rows};
    n_allocations = 0;
    failing_allocation = allocation_to_fail;
    cure_status status =
        scenarios[draw(&current->input, 0, sizeof scenarios / sizeof *scenarios - 1)](current);
    while (n_buffers) free(buffers[--n_buffers]);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t n_checks = 0;
    const run fresh = {.input = {data, data + size, 0},
                       .watch = {.keep_going = count_check, .context = &n_checks}};

    run first = fresh;
    for (cure_vector_path path = CURE_PORTABLE; path <= cure_widest_path(); path++) {
        run current = fresh;
        current.path = path;
        n_checks = 0;
        cure_status status = play(&current, NEVER);
        assert(status == CURE_OK);
        if (path == CURE_PORTABLE) first = current;
        assert(current.digest == first.digest);
    }

    /* It depends on all the bytes that were read, so every mutation tries a new moment. */
    size_t fault_moment = (size_t)(first.input.state >> 48);
    run starved = fresh, stopped = fresh;
    starved.path = stopped.path = cure_widest_path();
    if (n_allocations) {
        cure_status status = play(&starved, fault_moment % n_allocations);
        assert(status == CURE_NO_MEMORY);
    }

    /* Small problems end before the first check, so the watch gets a head start. */
    size_t work = n_checks ? CURE_WORK_BETWEEN_CHECKS : first.watch.work;
    size_t work_until_stop = work * fault_moment / UINT16_MAX;
    stopped.watch =
        (cure_watch){.keep_going = stop, .work = CURE_WORK_BETWEEN_CHECKS - work_until_stop};
    cure_status status = play(&stopped, NEVER);
    assert(status == (stopped.watch.stopped ? CURE_INTERRUPTED : CURE_OK));
    assert(status != CURE_OK || stopped.digest == first.digest);
    return 0;
}
