/* The conformance suite. Each returns its number of failures. */
#ifndef KILN_TESTS_GPU_CONFORMANCE_SUITE_H
#define KILN_TESTS_GPU_CONFORMANCE_SUITE_H

#include "harness.h"

int test_copies(void);
int test_compute(void);
int test_drawing(void);
int test_lifetimes(void);
int test_queues(void);
int test_devices(void);
int test_rays(void);
int test_pipeline_cache(void);

#endif
