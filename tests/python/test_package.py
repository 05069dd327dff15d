"""The manual's snippets, the stubs, and the wheel."""

import ast
import re
import shutil
import subprocess
import sys

import aqlet
import pytest
from harness import ROOT, compile_kernels, only_in_full, run_python


def snippets(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(compile_kernels("examples/kernels/reduce.hip"), "reduce.hsaco")
    script = tmp_path / "snippets.py"
    script.write_text(snippets(page))
    assert "assert" in script.read_text()
    try:
        exec(compile(script.read_text(), script, "exec"), {"__name__": "snippets"})
    finally:
        aqlet.triton.reset()


def test_the_stubs_have_the_names_of_the_module():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def defined(body):
        return {node.name: node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef)}

    stubs = defined(ast.parse((ROOT / "python/aqlet/_aqlet.pyi").read_text()).body)
    assert public(stubs) == public(vars(aqlet._aqlet)) - {"version"}
    for name in public(stubs):
        if isinstance(stubs[name], ast.ClassDef):
            assert public(defined(stubs[name].body)) == public(vars(getattr(aqlet._aqlet, name))), name
    assert all(getattr(aqlet, name).__doc__ for name in aqlet.__all__)


@only_in_full
def test_a_wheel_from_a_git_url_runs_the_example_with_no_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-build-isolation", "--no-deps", "-w", tmp_path, f"git+{ROOT.as_uri()}"], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl")], check=True)
    (tmp_path / "example.py").write_text(snippets("README.md") + "print(aqlet.open('sim:gfx90a').info.runtime_path)")
    done = run_python("example.py", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "site"), "TRITON_HOME": str(tmp_path)})
    assert done.stdout.strip() == str(tmp_path / "site/aqlet/libaqlet-sim.so"), done.stderr
