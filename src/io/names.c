#include "io/names.h"

#include <jansson.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

char *name_by_position(size_t column)
{
    return formatted("column%zu", column + 1);
}

/* A JSON object serves as the hash table. */
static void put(json_t *table, const char *key, size_t value)
{
    json_object_set_new_nocheck(table, key, allocated(json_integer((json_int_t)value)));
}

static size_t get(const json_t *table, const char *key)
{
    const json_t *value = json_object_get(table, key);
    return value ? (size_t)json_integer_value(value) : NAME_ABSENT;
}

void names_make_unique(strings *names)
{
    json_t *uses = allocated(json_object());
    for (size_t j = 0; j < names->count; j++) {
        char *name = names->items[j];
        char *unique = *name ? formatted("%s", name) : name_by_position(j);
        for (size_t count; (count = get(uses, unique)) != NAME_ABSENT;) {
            put(uses, unique, count + 1);
            char *numbered = formatted("%s.%zu", unique, count + 1);
            free(unique);
            unique = numbered;
        }
        put(uses, unique, 1);
        names->items[j] = unique;
        free(name);
    }
    json_decref(uses);
}

/* Needs a UTF-8 locale. */
static char *folded(const char *name)
{
    name += strspn(name, "'# ");
    char *text = allocate(strlen(name) + 1, MB_CUR_MAX), *at = text;
    mbstate_t reading = {}, writing = {};
    while (*name) {
        wchar_t letter = 0;
        const size_t size = mbrtowc(&letter, name, strnlen(name, MB_CUR_MAX), &reading);
        if (size > MB_CUR_MAX) {
            reading = (mbstate_t){};
            *at++ = *name++;
            continue;
        }
        name += size;
        at += wcrtomb(at, iswspace(letter) ? L'_' : (wchar_t)towlower(letter), &writing);
    }
    return text;
}

size_t *names_find(const strings *names, const strings *wanted)
{
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t before = uselocale(unicode);
    json_t *exact = allocated(json_object()), *loose = allocated(json_object());
    for (size_t j = 0; j < names->count; j++) {
        char *key = folded(names->items[j]);
        put(exact, names->items[j], j);
        put(loose, key, get(loose, key) == NAME_ABSENT ? j : NAME_AMBIGUOUS);
        free(key);
    }
    size_t *found = allocate(wanted->count, sizeof(size_t));
    for (size_t i = 0; i < wanted->count; i++) {
        char *key = folded(wanted->items[i]);
        found[i] = get(exact, wanted->items[i]);
        if (found[i] == NAME_ABSENT)
            found[i] = get(loose, key);
        free(key);
    }
    json_decref(exact);
    json_decref(loose);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return found;
}
