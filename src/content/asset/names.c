/* Naming assets from the leaves up, by Tarjan's walk, which finds cycles. It does not recurse: a chain of parents may
 * be of any length. */
#include "content/asset/graph.h"

const char *const kiln_asset_kind_names[] = {"scene",  "buffer",  "mesh",    "texture", "material", "function",
                                             "shader", "include", "project", "folder",  "program"};

typedef struct visit {
    uint32_t order, lowest; /* From 1. */
    size_t next_need;
    kiln_asset *caller;
    bool is_named;
} visit;

static kiln_key begin_name(kiln_asset_kind kind, const kiln_digest *content) {
    kiln_key key = kiln_key_begin("asset 1");
    kiln_key_add_text(&key, "kind", kiln_asset_kind_names[kind]);
    kiln_key_add_digest(&key, "content", content);
    return key;
}

kiln_digest kiln_asset_leaf_name(kiln_asset_kind kind, const kiln_digest *content) {
    kiln_key key = begin_name(kind, content);
    return kiln_key_end(&key);
}

static int by_name(const void *a, const void *b) {
    return memcmp(&(*(const kiln_asset *const *)a)->name, &(*(const kiln_asset *const *)b)->name, sizeof(kiln_digest));
}

/* All that the group needs from outside has its name. */
static void name_group(kiln_asset **group, size_t count, visit *visits) {
    for (size_t i = 0; i < count; i++) {
        kiln_key key = begin_name(group[i]->kind, &group[i]->content);
        for (size_t n = 0; n < group[i]->needs.count; n++) {
            const kiln_asset *needed = group[i]->needs.items[n];
            bool is_outside = visits[needed->number].is_named;
            kiln_key_add_digest(&key, is_outside ? "needs" : "peer", is_outside ? &needed->name : &needed->content);
        }
        group[i]->name = kiln_key_end(&key);
    }
    for (size_t i = 0; i < count; i++)
        visits[group[i]->number].is_named = true;
    if (count == 1)
        return;
    kiln_sort(group, count, sizeof(kiln_asset *), by_name);
    kiln_key cycle = kiln_key_begin("asset cycle 1");
    for (size_t i = 0; i < count; i++)
        kiln_key_add_digest(&cycle, "member", &group[i]->name);
    for (size_t i = 0; i < count; i++) {
        kiln_key key = cycle;
        kiln_key_add_digest(&key, "self", &group[i]->name);
        group[i]->name = kiln_key_end(&key);
    }
}

void kiln_assets_name(kiln_assets *assets) {
    visit *visits = KILN_NEW(visit, assets->all.count);
    kiln_asset **unnamed = KILN_NEW(kiln_asset *, assets->all.count);
    size_t unnamed_count = 0;
    uint32_t order = 0;
    for (size_t first = 0; first < assets->all.count; first++) {
        for (kiln_asset *at = visits[first].order ? NULL : assets->all.items[first]; at;) {
            visit *own = &visits[at->number];
            if (!own->order) {
                own->order = own->lowest = ++order;
                unnamed[unnamed_count++] = at;
            }
            if (own->next_need < at->needs.count) {
                kiln_asset *needed = at->needs.items[own->next_need];
                visit *other = &visits[needed->number];
                if (!other->order) {
                    other->caller = at;
                    at = needed;
                    continue;
                }
                own->lowest = other->is_named ? own->lowest : KILN_MIN(own->lowest, other->lowest);
                own->next_need++;
                continue;
            }
            if (own->lowest == own->order) {
                size_t start = unnamed_count - 1;
                while (unnamed[start] != at)
                    start--;
                name_group(unnamed + start, unnamed_count - start, visits);
                unnamed_count = start;
            }
            at = own->caller;
        }
    }
    free(unnamed);
    free(visits);
}
