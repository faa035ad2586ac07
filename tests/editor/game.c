/* editor_game LIBRARY NAME: a game with no compiler, which prints the size of each new version of a shader. */
#include <kiln/live.h>
#include <stdio.h>
#include <threads.h>

int main(int count, char **words) {
    kiln_live *live;
    kiln_live_map *map;
    if (count != 3 ||
        kiln_live_create(KILN_DESC(kiln_live_desc, .library = KILN_DESC(kiln_library_desc, .path = words[1]),
                                   .watch_ms = 10, .thread_count = 1, .reporter = kiln_stderr_reporter()),
                         &live) ||
        kiln_live_request_map(live, KILN_DESC(kiln_live_map_desc, .name = words[2]), &map))
        return 1;
    for (uint64_t shown = 0;; thrd_sleep(&(struct timespec){.tv_nsec = 5000000}, NULL)) {
        const kiln_shader *shader = NULL;
        kiln_live_map_info info = {.struct_size = sizeof info};
        kiln_live_tick(live, NULL);
        kiln_live_get_shader(map, NULL, 0, &shader);
        kiln_live_get_map_info(map, &info);
        if (shader && info.version != shown) {
            shown = info.version;
            printf("%zu\n", shader->code_size);
            fflush(stdout);
        }
    }
}
