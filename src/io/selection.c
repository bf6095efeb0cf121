#include "io/selection.h"

#include "io/console.h"
#include "io/names.h"
#include "io/settings.h"

#include <unistd.h>

static kmcl_status refuse_name(kmcl_status status, const sheet *file, const char *who,
                               const char *name, size_t found, const char *advice)
{
    char *known = strings_join(&file->names);
    console_message("error", "%s has %s column '%s', which %s names; its columns are %s%s",
                    file->input.name, found == NAME_ABSENT ? "no" : "more than one", name, who,
                    known, advice);
    free(known);
    return status;
}

/* A name wins over a position, which counts from 1. The caller frees the array. */
static size_t *find_typed(const sheet *file, const strings *typed)
{
    size_t *found = names_find(&file->names, typed);
    for (size_t i = 0; i < typed->count; i++) {
        char *end = nullptr;
        const size_t position = strtoull(typed->items[i], &end, 10);
        if (found[i] == NAME_ABSENT && !*end && position >= 1 && position <= file->names.count)
            found[i] = position - 1;
    }
    return found;
}

/* `*column` stays NAME_ABSENT unless a column holds the weights. */
static kmcl_status find_weights(const sheet *file, const kmcl_options *options, size_t *column,
                                selection *chosen)
{
    char *typed = (char *)kmcl_options_get(options, "input.weights");
    if (!typed)
        return KMCL_OK;
    size_t *found = find_typed(file, &(strings){&typed, .count = 1});
    *column = *found;
    free(found);
    if (*column < NAME_AMBIGUOUS)
        return KMCL_OK;
    chosen->weights_file = kmcl_options_get_path(options, "input.weights");
    if (*column == NAME_ABSENT && access(chosen->weights_file, F_OK) == 0)
        return KMCL_OK;
    return refuse_name(KMCL_ERROR_OPTION, file, "input.weights", typed, *column,
                       "; nor is that a file");
}

static kmcl_status choose_listed(const sheet *file, const strings *listed, selection *chosen)
{
    size_t *found = find_typed(file, listed);
    bool *taken = allocate(file->names.count, sizeof(bool));
    kmcl_status status = KMCL_OK;
    for (size_t i = 0; i < listed->count && status == KMCL_OK; i++) {
        if (found[i] >= NAME_AMBIGUOUS)
            status = refuse_name(KMCL_ERROR_OPTION, file, "input.columns", listed->items[i],
                                 found[i], " (positions count from 1)");
        else if (taken[found[i]])
            status = FAIL(KMCL_ERROR_OPTION, "input.columns names '%s' twice", listed->items[i]);
        else
            taken[chosen->columns[chosen->features++] = found[i]] = true;
    }
    free(taken);
    free(found);
    return status;
}

static kmcl_status choose_numeric(const sheet *file, size_t weights, selection *chosen)
{
    strings left_out = {};
    for (size_t j = 0; j < file->names.count; j++) {
        const char *reason = file->unwanted ? file->unwanted[j] : nullptr;
        if (j != weights && reason)
            strings_add(&left_out, formatted("%s (%s)", file->names.items[j], reason));
        else if (j != weights)
            chosen->columns[chosen->features++] = j;
    }
    char *list = strings_join(&left_out);
    if (chosen->features == 0)
        console_message("error", "%s has no column of numbers to use%s%s", file->input.name,
                        *list ? ": " : "", list);
    else if (left_out.count)
        NOTE("%s: left out %zu column%s: %s", file->input.name, left_out.count,
             plural(left_out.count), list);
    free(list);
    strings_free(&left_out);
    return chosen->features ? KMCL_OK : KMCL_ERROR_INPUT;
}

/* Chooses nothing where the columns are to go by their order instead. */
static kmcl_status choose_demanded(const sheet *file, const column_demand *demand, bool listed,
                                   selection *chosen)
{
    size_t *found = names_find(&file->names, demand->names);
    size_t absent = 0, first_absent = 0;
    for (size_t i = demand->count; i--;)
        if (found[i] >= NAME_AMBIGUOUS) {
            absent++;
            first_absent = i;
        }
    kmcl_status status = KMCL_OK;
    if (absent == 0) {
        free(chosen->columns);
        chosen->columns = found;
        chosen->features = demand->count;
        return status;
    }
    if (!listed && !(demand->other_names_pass && absent == demand->count))
        status = refuse_name(KMCL_ERROR_INPUT, file, demand->owner,
                             demand->names->items[first_absent], found[first_absent], "");
    free(found);
    return status;
}

static kmcl_status choose_features(const table *data, const strings *listed,
                                   const column_demand *demand, size_t weights, selection *chosen)
{
    const sheet *file = &data->file;
    const bool by_name = demand && demand->names->count;
    if (by_name && data->named)
        TRY(choose_demanded(file, demand, listed->count, chosen));
    if (chosen->features)
        return KMCL_OK;

    TRY(listed->count ? choose_listed(file, listed, chosen)
                      : choose_numeric(file, weights, chosen));
    if (demand && chosen->features != demand->count)
        return FAIL(KMCL_ERROR_INPUT, "%s gives %zu column%s, but %s needs %zu", file->input.name,
                    chosen->features, plural(chosen->features), demand->owner, demand->count);
    if (by_name && !listed->count)
        NOTE("%s does not name the columns of %s, so they are taken in order", file->input.name,
             demand->owner);
    return KMCL_OK;
}

static void record_names(table *data, const selection *chosen)
{
    const strings *names = &data->file.names;
    bool *used = allocate(names->count, sizeof(bool));
    for (size_t i = 0; i < chosen->count; i++)
        used[chosen->columns[i]] = true;
    for (size_t i = 0; i < chosen->features; i++)
        strings_add(&data->columns, formatted("%s", names->items[chosen->columns[i]]));
    for (size_t j = 0; j < names->count; j++)
        if (!used[j])
            strings_add(&data->skipped_columns, formatted("%s", names->items[j]));
    free(used);
}

kmcl_status select_columns(table *data, const kmcl_options *options, const column_demand *demand,
                           selection *chosen)
{
    sheet *file = &data->file;
    data->named = file->names.count > 0;
    while (file->names.count < file->cells.layout.columns)
        strings_add(&file->names, name_by_position(file->names.count));
    *chosen = (selection){.columns = allocate(file->names.count + 1, sizeof(size_t))};

    size_t weights = NAME_ABSENT;
    if (!demand)
        TRY(find_weights(file, options, &weights, chosen));
    strings listed = option_list(options, "input.columns");
    const kmcl_status status = choose_features(data, &listed, demand, weights, chosen);
    strings_free(&listed);
    TRY(status);
    chosen->count = chosen->features;
    if (weights != NAME_ABSENT)
        chosen->columns[chosen->count++] = weights;

    for (size_t i = 0; i < chosen->count && file->kind->check_column; i++)
        TRY(file->kind->check_column(file, chosen->columns[i],
                                     file->names.items[chosen->columns[i]]));
    record_names(data, chosen);
    return KMCL_OK;
}
