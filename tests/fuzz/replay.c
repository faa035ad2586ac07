/* Stands in for libFuzzer, which CI does not need: runs a target on its seeds, on damaged copies of them, and on what
 * fuzzing has found.
 *
 *     fuzz_NAME ROUNDS SEEDS FINDINGS */
#include "fuzz.h"

#include "system/file.h"
#include "system/path.h"

#include <stdio.h>

static bool accepts(const void *input, size_t size) {
    uint8_t *exact = KILN_NEW(uint8_t, size);
    fuzz_accepted = false;
    LLVMFuzzerTestOneInput(memcpy(exact, input, size), size);
    free(exact);
    return fuzz_accepted;
}

static uint64_t state;

static size_t random_below(size_t limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(state >> 32) % limit;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) {
    (void)room;
    static const uint32_t edges[] = {0, 1, 7, 0x100, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF};
    size_t at = random_below(size), kind = random_below(8);
    if (kind == 0)
        return at + 1;
    if (kind < 3 && at + 4 <= size)
        kiln_store_u32(data + at, edges[random_below(KILN_COUNT(edges))]);
    else if (kind < 5)
        data[at] = data[random_below(size)];
    else
        data[at] = (uint8_t)(data[at] ^ 1 << random_below(8));
    return size;
}

__attribute__((weak)) size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned new_seed) {
    (void)new_seed;
    return LLVMFuzzerMutate(data, size, room);
}

static void run_damaged(const kiln_buffer *seed, long rounds) {
    size_t room = 2 * seed->size;
    uint8_t *bytes = KILN_NEW(uint8_t, room);
    state = seed->size;
    for (long round = 0; round < rounds; round++) {
        size_t size = seed->size;
        memcpy(bytes, seed->data, size);
        for (int cuts = 0; cuts <= round % 3; cuts++)
            size = LLVMFuzzerCustomMutator(bytes, size, room, (unsigned)random_below(UINT32_MAX));
        accepts(bytes, size);
    }
    free(bytes);
}

static size_t run_folder(const char *folder, bool holds_seeds, long rounds) {
    kiln_arena arena = {0};
    kiln_text_list names = {0};
    kiln_buffer input = {0};
    kiln_folder_list(folder, &arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kiln_path_join(&arena, folder, names.items[i]);
        fprintf(stderr, "%s\n", path);
        FUZZ_CHECK(!kiln_file_read(path, &input, NULL));
        FUZZ_CHECK(accepts(kiln_buffer_text(&input), input.size) || !holds_seeds);
        if (holds_seeds)
            run_damaged(&input, rounds);
    }
    kiln_buffer_free(&input);
    free(names.items);
    kiln_arena_free(&arena);
    return names.count;
}

int main(int count, char **words) {
    FUZZ_CHECK(count == 4);
    FUZZ_CHECK(run_folder(words[2], true, strtol(words[1], NULL, 10)) > 0);
    run_folder(words[3], false, 0);
    return 0;
}
