/* test_gpu_conformance [BACKEND [OPTIONS]]: what every back end must do. Where shaders do not run, the same commands
 * must still pass, and only their results go unchecked. KILN_TEST_FILTER picks tests by a pattern. */
#include "suite.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    tested = (kiln_gpu_backend_desc){
        .name = argc > 1 ? argv[1] : "mock", .options = argc > 2 ? argv[2] : NULL, .validate = true};
    if (getenv("KILN_TEST_FILTER"))
        cmocka_set_test_filter(getenv("KILN_TEST_FILTER"));
    int failures = test_copies();
    failures += test_compute();
    failures += test_drawing();
    failures += test_lifetimes();
    failures += test_queues();
    failures += test_devices();
    failures += test_pipeline_cache();
    failures += test_rays();
    return failures != 0;
}
