"""llama.cpp: a sample of its comparisons of each operation with the CPU, and the tokens of a tiny model."""

import collections
import csv
import math
import re
import tempfile
from pathlib import Path

import tiny_model

BACKEND_OPS = "/usr/libexec/{multiarch}/llama.cpp-tests/test-backend-ops"
# How many cases of an operation run at most, and the largest size among them.
LIMITS = collections.defaultdict(lambda: (22, 50_000), MUL_MAT=(170, 500_000), MUL_MAT_ID=(24, 2_000_000), FLASH_ATTN_EXT=(12, 50_000_000))


def size_of(parameters):
    """A rough measure of the work."""
    return math.prod(max(int(number), 1) for number in re.findall(r"(?<=[=\[,])\d+(?![.\d])", parameters))


def sample(rows):
    """Evenly spread over the small cases of each operation. Its smallest runs whatever its size."""
    by_operation = collections.defaultdict(set)
    for row in rows:
        if row["supported"] == "1":
            by_operation[row["op_name"]].add(row["op_params"])
    for operation, cases in by_operation.items():
        ordered, (wanted, largest) = sorted(cases, key=lambda case: (size_of(case), case)), LIMITS[operation]
        small = [case for case in ordered if size_of(case) <= largest] or ordered[:1]
        count = min(wanted, len(small))
        yield from (f"{operation}({small[index * len(small) // count]})" for index in range(count))


def operations(gpu):
    def rows(*arguments):
        return csv.DictReader(gpu.run([BACKEND_OPS, *arguments, "-b", "ROCm0", "--output", "csv"]).splitlines())

    cases = list(sample(rows("support")))
    # Linux limits the length of an argument.
    for first in range(0, len(cases), 400):
        batch = cases[first:first + 400]
        errors = {f"{row['op_name']}({row['op_params']})": row["error_message"] for row in rows("test", "-o", ",".join(batch))}
        # The CPU lacks a few, which leaves nothing to compare with.
        yield from ((case, errors.get(case) == "") for case in batch if errors.get(case) != "not supported")


def tokens(gpu):
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "tiny.gguf"
        tiny_model.write(model)
        command = ["llama-completion", "--model", model, "--prompt", "a tiny model", "--predict", "16", "--temp", "0", "--threads", "1",
                   "--ignore-eos", "--no-display-prompt", "--no-warmup"]
        on_gpu, on_cpu = gpu.run([*command, "--device", "ROCm0", "--gpu-layers", "99"]), gpu.run([*command, "--device", "none"])
    yield "16 tokens", on_gpu == on_cpu and len(on_cpu.strip()) >= 16
