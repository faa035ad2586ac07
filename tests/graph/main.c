/* Runs the graph's tests on the back end that is named, by default the mock. */
#include "suite.h"

#include <stdlib.h>

kiln_graph *open_graph(kiln_graph_desc desc, uint32_t devices) {
    kiln_graph *graph;
    desc.gpu = gpu;
    for (uint32_t i = 0; i < devices; i++)
        if (!desc.devices[i])
            desc.devices[i] = i ? make_device("secondary") : device;
    OK(kiln_graph_create(&desc, &graph));
    return graph;
}

kiln_graph_stats stats_of(kiln_graph *graph) {
    kiln_graph_stats found = {0};
    OK(kiln_graph_get_stats(graph, &found));
    return found;
}

void wait_for_graph(kiln_graph *graph) {
    kiln_gpu_point done;
    for (uint32_t i = 0; (done = kiln_graph_done(graph, i)).fence.bits; i++)
        OK(kiln_gpu_wait(done.device, done.fence, done.value, KILN_GPU_FOREVER));
}

int main(int count, char **words) {
    if (count > 1)
        tested = (kiln_gpu_backend_desc){.name = words[1], .validate = true};
    if (getenv("KILN_TEST_FILTER"))
        cmocka_set_test_filter(getenv("KILN_TEST_FILTER"));
    return run_rule_tests() + run_random_tests() + run_ray_tests() != 0;
}
