"""The package's names, which are imported on first use."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import a2ui_batch


def test_each_name_is_the_object_that_type_checkers_see():
    tree = ast.parse(Path(a2ui_batch.__file__).read_bytes())
    expected = {
        alias.name: getattr(import_module(f"a2ui_batch.{node.module}"), alias.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.level == 1
        for alias in node.names
    }
    assert expected.keys() - {"VERSION"} == set(a2ui_batch.__all__) - {"VERSION", "__version__"}
    for name, value in expected.items():
        assert getattr(a2ui_batch, name) is value, name
        assert name in dir(a2ui_batch)


def test_unknown_name_raises_attribute_error():
    with pytest.raises(AttributeError, match="has no attribute 'check_everything'"):
        _ = a2ui_batch.check_everything


def test_check_imports_no_module_of_other_tasks():
    script = "import sys, a2ui_batch; a2ui_batch.check('Hi'); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "a2ui_batch._checker" in modules
    assert modules.isdisjoint({"a2ui_batch._errors", "a2ui_batch._objects", "a2ui_batch._summary"})
