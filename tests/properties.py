"""Hypothesis's settings: the same few examples in each run, or with $KILN_TEST_EXAMPLES that many new ones."""
import os
import tempfile

from hypothesis import HealthCheck, configuration, settings

EXAMPLES = int(os.environ.get("KILN_TEST_EXAMPLES", 0))

# It would otherwise keep its tables in the working folder.
HOME = tempfile.TemporaryDirectory(prefix="kiln-hypothesis-")
configuration.set_hypothesis_home_dir(HOME.name)


def examples(count, **more):
    return settings(max_examples=EXAMPLES or count, derandomize=not EXAMPLES, database=None, deadline=None,
                    report_multiple_bugs=False, suppress_health_check=list(HealthCheck), **more)
