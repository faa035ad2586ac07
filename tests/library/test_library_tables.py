"""Long axes and long tables of variants, whose diagrams hold ranges of values."""
import json
from pathlib import Path

from harness import BUILD, compute, kiln, kiln_json, run

COUNT = 100
ROWS = [{"ID": i, "NAME": f"n{i}", "KIND": i % 3} for i in range(COUNT)]


def write(project, body="data[0] = KIND;", **keys):
    shader = {"name": "s", "source": "s.comp", "variants": ROWS, **keys}
    return project.write({"s.comp": compute(body), "kiln.yaml": json.dumps({"shaders": [shader]})})


def row(i):
    return f"ID={i}", f"NAME=n{i}", f"KIND={i % 3}"


def refusal(project, *values):
    return kiln("get", project.library, "s", *values, "-o", "-", status=1).stderr


def test_each_row_is_found_and_nothing_else(project):
    counts = write(project, where=["ID < 10 || ID > 59"]).build("--check")
    assert (counts["permutations"], counts["jobs"]) == (50, 3)
    assert len({project.get("s", *row(i)) for i in (0, 9, 60, 99)}) == 1
    assert all("ID < 10 || ID > 59" in refusal(project, *row(i)) for i in (10, 59))
    assert all("one of the `variants`" in refusal(project, "ID=63", f"NAME=n{i}") for i in (0, 62, 64, 99))
    assert "has no value 'n100'" in refusal(project, "NAME=n100")


def test_an_error_names_the_range_of_values_that_has_it(project):
    project.write({"s.comp": compute("#if N > 96\nwrong;\n#endif"), "kiln.yaml": json.dumps(
        {"shaders": [{"name": "s", "source": "s.comp", "axes": {"N": list(range(COUNT))}}]})})
    assert "97|98|99" in project.fail("-k")


def test_a_column_in_a_setting_leaves_the_others_their_effect(project):
    counts = write(project, "data[0] = ID / 50;", defines={"UNUSED": "{NAME}"}).build("--check")
    assert (counts["permutations"], counts["shaders"]) == (COUNT, 2)


def test_stripping_keeps_just_the_recorded_rows(project):
    kept = 0, 40, 41, 99
    run(BUILD / "tests/editor_record", "used.rec", *(" ".join(["s", *row(i)]) for i in kept))
    assert write(project).build("--strip-to", Path("used.rec").resolve())["permutations"] == len(kept)
    assert len({project.get("s", *row(i)) for i in kept}) == 3
    assert all("none of the recordings" in refusal(project, *row(i)) for i in (1, 39, 42, 98))
    assert "one of the `variants`" in refusal(project, "ID=39", "NAME=n40")


def test_the_report_compares_rows_that_differ_in_one_column(project):
    rows = [{"ID": i, "NAME": f"n{i // 2}", "COPY": f"c{i // 2}"} for i in range(2 * COUNT)]
    for body, is_idle in ("data[0] = ID / 2;", True), ("data[0] = ID % 2;", False):
        report = kiln_json("report", write(project, body, variants=rows).folder)
        assert [axis["name"] for axis in report["idle_axes"]] == ["ID"] * is_idle
