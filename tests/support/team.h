/* Ranks that are threads of the test, and share one fit. */
#ifndef TESTS_TEAM_H
#define TESTS_TEAM_H

#include "harness.h"

#include <pthread.h>

constexpr int MOST_RANKS = 4;

typedef struct member {
    struct team *team;
    typeof(kmcl_fit) *fit;
    size_t first_row;
    const kmcl_data *data;
    const kmcl_options *options;
    kmcl_fit_extras extras;
    kmcl_ranks ranks;
    uint64_t *offered;
    size_t length;
    size_t sums; /* made so far */
    kmcl_status status;
    char message[512];
    kmcl_result *result;
} member;

typedef struct team {
    size_t count;
    size_t rows;
    pthread_barrier_t barrier;
    member members[MOST_RANKS];
} team;

/* Each rank's rows end at the next of the numbers. */
#define SPLIT(...) COUNT(((size_t[]){__VA_ARGS__})), ((size_t[]){__VA_ARGS__})

team *team_of(rig on, problem task, const char *settings, size_t count, const size_t *ends);

/* Those from the member's first row to `end`. */
void give_rows(member *one, rig on, problem task, size_t end);

void run_members(team *all);

/* The same, but requires that the ranks end alike, and returns the first. */
const member *run_team(team *all);

void assert_ranks_give(outcome expected, team *all);

#endif
