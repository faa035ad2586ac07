/* What the commands cannot show: large graphs, forged trees, and the bytes of processed forms and poses. */
#include "content/asset/blobs.h"
#include "content/model/model.h"
#include "system/path.h"

#include <setjmp.h>

#include <cmocka.h>

static uint64_t seed;

static size_t roll(size_t sides) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(seed >> 33) % sides;
}

static int empty_scratch(void **state) {
    (void)state;
    kiln_folder_remove_all("scratch");
    return kiln_folder_create("scratch");
}

static kiln_asset *add(kiln_assets *assets, size_t number, bool is_edited) {
    char path[32], text[32];
    snprintf(path, sizeof path, "%06zu", number);
    snprintf(text, sizeof text, "%s %zu", is_edited ? "edited" : "first", number % 5);
    return kiln_assets_add_file(assets, KILN_ASSET_INCLUDE, "/in", path, kiln_span_of(text));
}

static kiln_assets random_graph(uint64_t from, size_t edited) {
    kiln_assets assets = {0};
    seed = from;
    size_t count = 2 + roll(14);
    for (size_t i = 0; i < count; i++)
        add(&assets, i, i == edited);
    for (size_t links = roll(2 * count); links; links--) {
        kiln_asset *user = assets.all.items[roll(count)];
        kiln_assets_link(&assets, user, assets.all.items[roll(count)]);
    }
    kiln_assets_finish(&assets);
    return assets;
}

static void an_edit_renames_exactly_its_users_even_in_cycles(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 2000; round++) {
        kiln_assets before = random_graph(round, SIZE_MAX), after = random_graph(round, round % 2);
        kiln_asset_list renamed = {0}, users = {0};
        const kiln_asset *edited = after.all.items[round % 2];
        kiln_assets_renamed(&before, &after, &renamed);
        kiln_assets_reach(&after, edited, true, &users);
        assert_int_equal(renamed.count, users.count + 1);
        for (size_t i = 0, next = 0; i < renamed.count; i++)
            assert_true(renamed.items[i] == edited || (next < users.count && renamed.items[i] == users.items[next++]));
        free(renamed.items);
        free(users.items);
        kiln_assets_free(&before);
        kiln_assets_free(&after);
    }
}

static void a_long_chain_needs_no_stack(void **state) {
    (void)state;
    kiln_assets graphs[2] = {0};
    kiln_asset_list renamed = {0};
    const size_t length = 50000;
    for (int edited = 0; edited < 2; edited++) {
        kiln_asset *user = NULL;
        for (size_t i = 0; i < length; i++) {
            kiln_asset *asset = add(&graphs[edited], i, edited && i == length - 1);
            kiln_assets_link(&graphs[edited], user, asset);
            user = asset;
        }
        kiln_assets_finish(&graphs[edited]);
    }
    kiln_assets_renamed(&graphs[0], &graphs[1], &renamed);
    assert_int_equal(renamed.count, length);
    free(renamed.items);
    kiln_assets_free(&graphs[0]);
    kiln_assets_free(&graphs[1]);
}

static void note_id(void *id, const kiln_diagnostic *diagnostic) {
    snprintf(id, 32, "%s", diagnostic->id);
}

/* Pulls a tree that was put in the cache without any check, and gives the id of the last diagnostic. */
static const char *pull_forged(const char *path, uint64_t claimed_size, const char *stored) {
    static char id[32];
    *id = '\0';
    kiln_reporter reporter = {note_id, id};
    kiln_asset_transfer mover = {.reporter = &reporter};
    kiln_assets forged = {0}, fetched;
    kiln_buffer manifest = {0};
    static kiln_digest pieces[KILN_LARGEST_ASSET_FILE / KILN_ASSET_PIECE_SIZE + 1];
    pieces[0] = kiln_digest_of(kiln_span_of("text"));
    kiln_digest key = kiln_blob_key(pieces);
    const char *paths[] = {path, "zzz"};
    for (size_t i = 0; i < KILN_COUNT(paths); i++) {
        kiln_asset *asset = kiln_assets_add(&forged, KILN_ASSET_INCLUDE, KILN_ASSET_IN_FILE, paths[i]);
        asset->size = claimed_size;
        asset->pieces = pieces;
    }
    kiln_digest root = kiln_manifest_write(&forged, &manifest);
    empty_scratch(NULL);
    assert_int_equal(kiln_shared_open("scratch/share", false, &reporter, &mover.shared), KILN_OK);
    kiln_shared_put(mover.shared, &key, kiln_span_of(stored));
    key = kiln_blob_key(&root);
    kiln_shared_put(mover.shared, &key, kiln_buffer_span(&manifest));
    assert_true(kiln_shared_flush(mover.shared, &reporter));
    kiln_result result = kiln_assets_fetch(&mover, &root, &fetched);
    result = result ? result : kiln_assets_pull(&mover, &fetched, "scratch/out", true);
    assert_int_equal(mover.written_files, result ? 0 : 2);
    kiln_shared_close(mover.shared);
    kiln_buffer_free(&manifest);
    kiln_assets_free(&fetched);
    kiln_assets_free(&forged);
    return id;
}

static void a_forged_tree_writes_nothing(void **state) {
    (void)state;
    static const char *const paths[] = {
        "../escaped", "a/../../escaped", "..",        "a//b",        "a/./b", "a/",
        "",           "..\\escaped",     "c:escaped", ".GIT/config", "a\n",   ".kiln-tmp-pull/0",
        "a/.. /b"};
    assert_string_equal(pull_forged("a/b", 4, "text"), "");
    assert_true(kiln_file_holds("scratch/out/a/b", kiln_span_of("text")));
    for (size_t i = 0; i < KILN_COUNT(paths); i++) {
        assert_string_equal(pull_forged(paths[i], 4, "text"), "asset.path");
        assert_int_equal(kiln_file_stat("scratch/escaped").kind, KILN_FILE_MISSING);
    }
    kiln_arena arena = {0};
    assert_string_equal(pull_forged(kiln_path_absolute(&arena, "scratch/escaped"), 4, "text"), "asset.path");
    kiln_arena_free(&arena);
    char long_path[KILN_LONGEST_ASSET_PATH + 2] = {0};
    assert_string_equal(pull_forged(memset(long_path, 'a', sizeof long_path - 1), 4, "text"), "asset.path");
    assert_string_equal(pull_forged("a", KILN_LARGEST_ASSET_FILE + 1, "text"), "asset.path");
    assert_string_equal(pull_forged("a", 5, "text"), "asset.manifest");
    /* The entry is whole and has a good checksum, so only the hash can tell. */
    assert_string_equal(pull_forged("a", 4, "tent"), "asset.damaged");
}

static void assert_same_draws(const kiln_model *a, const kiln_model *b) {
    assert_int_equal(a->draws.count, b->draws.count);
    assert_memory_equal(a->box, b->box, sizeof a->box);
    for (size_t i = 0; i < a->draws.count; i++) {
        const kiln_model_draw *one = &a->draws.items[i], *other = &b->draws.items[i];
        const kiln_primitive *p = one->primitive, *q = other->primitive;
        assert_true(p->vertex_count == q->vertex_count);
        assert_true(p->index_count == q->index_count);
        assert_true(p->target_count == q->target_count);
        assert_true(p->material == q->material);
        assert_memory_equal(p->vertices, q->vertices, p->vertex_count * sizeof *p->vertices);
        assert_memory_equal(p->indices, q->indices, p->index_count * sizeof *p->indices);
        assert_memory_equal(p->deltas, q->deltas, sizeof *p->deltas * p->vertex_count * p->target_count);
        assert_memory_equal(one->to_world, other->to_world, sizeof(mat4));
        assert_memory_equal(one->joints, other->joints, one->joint_count * sizeof(mat4));
        assert_memory_equal(one->weights, other->weights, p->target_count * sizeof(float));
    }
}

static void cached_forms_are_the_decoded_ones(void **state) {
    (void)state;
    kiln_model plain, cached;
    kiln_model_desc desc = {.path = "everything.gltf"};
    assert_int_equal(kiln_model_load(&desc, &plain), KILN_OK);
    assert_int_equal(kiln_store_open("scratch/cache", 1 << 30, NULL, &desc.store), KILN_OK);
    for (int turn = 0; turn < 2; turn++) {
        assert_int_equal(kiln_model_load(&desc, &cached), KILN_OK);
        assert_same_draws(&plain, &cached);
        for (int srgb = 0; srgb < 2; srgb++) {
            kiln_image wanted, got;
            assert_int_equal(kiln_model_texture(&plain, 0, srgb, &wanted, NULL), KILN_OK);
            assert_int_equal(kiln_model_texture(&cached, 0, srgb, &got, NULL), KILN_OK);
            assert_true(got.size == wanted.size);
            assert_true(got.mips == wanted.mips);
            assert_true(got.width == wanted.width);
            assert_memory_equal(got.texels, wanted.texels, got.size);
            free(got.texels);
            free(wanted.texels);
        }
        assert_int_equal(cached.forms.made + cached.forms.reused, plain.primitives.count + 2);
        assert_int_equal(cached.forms.made == 0, turn);
        assert_int_equal(cached.budget, plain.budget);
        kiln_model_close(&cached);
    }
    kiln_store_close(desc.store);
    kiln_model_close(&plain);
}

static void posing_again_is_like_loading_again(void **state) {
    (void)state;
    static const float times[] = {1.5f, 0.25f, -1, 9};
    kiln_model posed, fresh;
    assert_int_equal(kiln_model_load(&(kiln_model_desc){.path = "everything.gltf"}, &posed), KILN_OK);
    assert_float_equal(kiln_model_duration(&posed), 2, 0);
    size_t used = posed.arena.used;
    for (size_t i = 0; i < KILN_COUNT(times); i++) {
        assert_int_equal(kiln_model_load(&(kiln_model_desc){.path = "everything.gltf"}, &fresh), KILN_OK);
        assert_int_equal(kiln_model_pose(&fresh, times[i]), KILN_OK);
        assert_int_equal(kiln_model_pose_quickly(&posed, times[i]), KILN_OK);
        for (size_t n = 0; n < fresh.draws.count; n++)
            assert_true(glm_aabb_contains(posed.draws.items[n].boxes[0], fresh.draws.items[n].boxes[0]));
        assert_int_equal(kiln_model_pose(&posed, times[i]), KILN_OK);
        assert_same_draws(&posed, &fresh);
        kiln_model_close(&fresh);
    }
    assert_int_equal(posed.arena.used, used);
    kiln_model_close(&posed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edit_renames_exactly_its_users_even_in_cycles),
        cmocka_unit_test(a_long_chain_needs_no_stack),
        cmocka_unit_test(a_forged_tree_writes_nothing),
        cmocka_unit_test_setup(cached_forms_are_the_decoded_ones, empty_scratch),
        cmocka_unit_test(posing_again_is_like_loading_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
