import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD

RELEASES = [prefix for prefix in os.environ.get("AQLET_TEST_ROCM", "").split(":") if prefix] or [""]


@pytest.mark.parametrize("rocm", RELEASES)
def test_through_rocm(rocm):
    enter = [Path(rocm, "enter")] if rocm and Path(rocm, "enter").exists() else []
    script = [sys.executable, "-B", Path(__file__).with_name("on_gpu.py")]
    command = [*enter, BUILD / "bin/aqlet", "exec", "--target", "gfx90a", "--", *script]
    done = subprocess.run(command, env={**os.environ, "ROCM_PATH": rocm}, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stdout) == (0, "passed\n"), done.stderr
