#include "team.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first rank does it for all. */
static bool sum_over_threads(uint64_t *values, size_t length, void *user)
{
    member *self = user;
    team *all = self->team;
    self->offered = values;
    self->length = length;
    self->sums++;
    pthread_barrier_wait(&all->barrier);
    const size_t served = self == all->members ? all->count : 0;
    for (size_t rank = 1; rank < served; rank++) {
        /* Under MPI this would be a hang. */
        if (all->members[rank].length != length)
            abort();
        for (size_t i = 0; i < length; i++)
            values[i] += all->members[rank].offered[i];
    }
    for (size_t rank = 1; rank < served; rank++)
        memcpy(all->members[rank].offered, values, length * sizeof *values);
    pthread_barrier_wait(&all->barrier);
    return true;
}

void give_rows(member *one, rig on, problem task, size_t end)
{
    const size_t count = end - one->first_row;
    one->data = data_of(on, matrix_rows(task.data, one->first_row, count));
    if (task.weights.values)
        one->extras.weights = data_of(on, matrix_rows(task.weights, one->first_row, count));
}

team *team_of(rig on, problem task, const char *settings, size_t count, const size_t *ends)
{
    team *all = scoped_array(1, sizeof *all);
    *all = (team){.count = count, .rows = task.data.rows};
    for (size_t rank = 0; rank < count; rank++) {
        member *one = &all->members[rank];
        *one = (member){
            .team = all,
            .fit = kmcl_fit,
            .first_row = rank ? ends[rank - 1] : 0,
            .options = options_of(settings),
            .extras = {.start = model_of(task.start),
                       .scaling = task.scaling,
                       .ranks = &one->ranks},
            .ranks = {rank, count, sum_over_threads, one},
        };
        give_rows(one, on, task, ends[rank]);
    }
    return all;
}

static void *run_member(void *argument)
{
    member *self = argument;
    self->status = self->fit(self->data, self->options, &self->extras, &self->result);
    snprintf(self->message, sizeof self->message, "%s", self->status ? kmcl_last_error() : "");
    return nullptr;
}

void run_members(team *all)
{
    pthread_t threads[MOST_RANKS];
    pthread_barrier_init(&all->barrier, nullptr, (unsigned)all->count);
    for (size_t rank = 0; rank < all->count; rank++)
        assert_int_equal(pthread_create(&threads[rank], nullptr, run_member, &all->members[rank]),
                         0);
    for (size_t rank = 0; rank < all->count; rank++)
        pthread_join(threads[rank], nullptr);
    pthread_barrier_destroy(&all->barrier);
}

const member *run_team(team *all)
{
    run_members(all);
    for (size_t rank = 1; rank < all->count; rank++) {
        assert_string_equal(all->members[rank].message, all->members[0].message);
        assert_int_equal(all->members[rank].status, all->members[0].status);
    }
    return all->members;
}

void assert_ranks_give(outcome expected, team *all)
{
    assert_string_equal(run_team(all)->message, "");
    for (size_t rank = 0; rank < all->count; rank++) {
        const member *one = &all->members[rank];
        outcome found = outcome_of(one->result);
        int32_t *labels = scoped_array(all->rows, sizeof *labels);
        memcpy(labels, expected.labels, all->rows * sizeof *labels);
        memcpy(labels + one->first_row, found.labels, kmcl_data_rows(one->data) * sizeof *labels);
        found.labels = labels;
        assert_same_history(expected, found);
    }
}
