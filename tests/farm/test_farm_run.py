"""`kiln farm run`, with a tool that is not Kiln's."""

import json
from pathlib import Path

import pytest

from farm_harness import needs, script
from harness import kiln, kiln_json


@pytest.fixture(autouse=True)
def tool(isolated):
    Path("work").mkdir()
    script(
        "work/shout",
        """
        #!/bin/sh
        echo "$1" >> order
        if grep -q bad "$1"; then echo partial > "${2#-o}"; echo "line 3 is bad" >&2; exit 4; fi
        tr a-z A-Z < "$1" > "${2#-o}"
    """,
    )


def tasks(texts, **more):
    for name, text in texts.items():
        Path("work", name).write_text(text)
    listed = [
        {
            "command": "./shout",
            "arguments": ["{input}", "-o{output}"],
            "input": name,
            "output": f"out/{name}",
            "priority": len(text),
            **more,
        }
        for name, text in texts.items()
    ]
    Path("work/tasks.json").write_text(json.dumps(listed, indent=1))
    return "farm", "run", "work/tasks.json"


def outputs():
    return {path.name: path.read_text() for path in Path("work/out").glob("*")}


@needs("parallel")
def test_through_gnu_parallel(tmp_path, monkeypatch):
    monkeypatch.setenv("PARALLEL_HOME", str(tmp_path))
    texts = {"a b": "one", "it's $(touch x)": "two", "{output}": "three"}
    counts = kiln_json(*tasks(texts), "--farm", "command:parallel --will-cite ::: {command}", "--no-local")
    assert counts["remote"] == 3 and outputs() == {name: text.upper() for name, text in texts.items()}


def test_higher_priorities_go_first():
    kiln(*tasks({"b": "22", "a": "1", "c": "333"}), "--farm", "command:env", "--no-local", "--farm-jobs", 1)
    assert [Path(line).name for line in Path("work/order").read_text().split()] == ["c", "b", "a"]


@pytest.mark.parametrize(
    "spec, warning",
    [
        ("command:false", "exit status 1"),
        ("command:true", "no output"),
        ("command:sh -c 'sleep 1000'", "deadline"),
        ("command:nothing", "no launcher"),
    ],
)
def test_faults_fall_back_and_old_outputs_do_not_count(spec, warning):
    Path("work/out").mkdir()
    Path("work/out/a").write_text("stale")
    result = kiln(
        *tasks({"a": "one", "b": "two"}),
        "--farm",
        spec,
        "--no-local",
        "--farm-timeout",
        1 if warning == "deadline" else 200,
    )
    assert outputs() == {"a": "ONE", "b": "TWO"} and result.stderr.count("warning:") == 1 and warning in result.stderr
    assert result.stdout == "2 tasks: 0 done on the farm, 2 done here, 0 failed\n"


def test_this_machine_takes_over_stragglers():
    counts = kiln_json(*tasks({"a": "one", "b": "two", "c": "six"}), "--farm", "command:sh -c 'sleep 1000'", "-j", 1)
    assert counts["local"] == 3 and outputs() == {"a": "ONE", "b": "TWO", "c": "SIX"}


def test_a_real_failure_shows_the_tools_words_and_keeps_the_old_output():
    Path("work/out").mkdir()
    Path("work/out/a").write_text("old")
    errors = kiln(*tasks({"a": "bad", "b": "two"}), "--farm", "command:env", "--no-local", status=1).stderr
    assert errors.startswith("work/tasks.json:2:2: error: shout failed") and "exit status 4" in errors
    assert "line 3 is bad" in errors and "warning" not in errors and outputs() == {"a": "old", "b": "TWO"}


def test_a_tool_that_picks_its_own_output():
    command = tasks({"a": "one"}, command="sh", arguments=["-c", "./shout a out/a"])
    assert kiln_json(*command, "--farm", "command:env", "--no-local")["remote"] == 1 and outputs() == {"a": "ONE"}


@pytest.mark.parametrize(
    "change, message",
    [
        ({"comand": "x"}, "did you mean 'command'"),
        ({"command": "nothing"}, "no program 'nothing'"),
        ({"input": "c"}, "no file 'c'"),
        ({"output": "same"}, "another task writes"),
        ({"output": "./b"}, "both an input"),
        ({"priority": "high"}, "whole number"),
        ({"dependencies": ["lib"]}, "no file 'lib'"),
        ({"dependencies": ["b"], "input": "tasks.json", "output": "b"}, "both an input"),
        ({"output": "shout"}, "both an input"),
        ({"output": []}, "needs a path"),
    ],
)
def test_bad_task_files_are_located_and_run_nothing(change, message):
    command = tasks({"b": "two", "a": "one"}, **change)
    errors = kiln(*command, "--farm", "command:env", status=1).stderr
    assert message in errors and errors.split(":")[1].isdigit() and not Path("work/order").exists()


def test_nats_takes_no_commands():
    assert "never run commands" in kiln(*tasks({}), "--farm", "nats://127.0.0.1:1", status=2).stderr
