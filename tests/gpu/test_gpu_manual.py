"""The C in the GPU layer's pages is taken from examples, which tests/gpu/examples.c runs."""
import re

import pytest
from harness import ROOT


@pytest.mark.parametrize("page, example", [("gpu.md", "handles.c"), ("graph.md", "graph.c")])
def test_the_code_of_a_page_is_in_its_example(page, example):
    text, source = (ROOT / "docs" / page).read_text(), (ROOT / "examples/gpu" / example).read_text()
    blocks = re.findall(r"^```c\n(.*?)^```$", text, re.M | re.S)
    assert blocks and f"(../examples/gpu/{example})" in text
    for paragraph in "\n".join(blocks).split("\n\n"):
        assert " ".join(paragraph.split()) in " ".join(source.split())
