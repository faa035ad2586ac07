#ifndef KILN_TESTS_GRAPH_SUITE_H
#define KILN_TESTS_GRAPH_SUITE_H

#include "harness.h"

#include <kiln/graph.h>

#define READ KILN_GRAPH_READ
#define WRITE KILN_GRAPH_WRITE
#define MODIFY KILN_GRAPH_MODIFY
#define USES KILN_GRAPH_USES
#define ADD_PASS(...) KILN_GRAPH_PASS(graph, __VA_ARGS__)
#define TEXTURE(name, ...)     \
    kiln_graph_create_texture( \
        graph, KILN_DESC(kiln_gpu_texture_desc, .label = (name), .format = KILN_GPU_FORMAT_R32_UINT, __VA_ARGS__))
#define WORD(name) kiln_graph_create_buffer(graph, KILN_DESC(kiln_gpu_buffer_desc, .label = (name), .size = 4))

/* The test's device is the primary, and any others are made. */
kiln_graph *open_graph(kiln_graph_desc desc, uint32_t devices);
kiln_graph_stats stats_of(kiln_graph *graph);
void wait_for_graph(kiln_graph *graph);

int run_rule_tests(void);
int run_random_tests(void);
int run_ray_tests(void);

#endif
