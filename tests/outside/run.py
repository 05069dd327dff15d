"""Runs programs that were written elsewhere on the software GPU, with every check on. tools/outside gets them.

A program gives cases, each of which passes or fails, and every finding is a failed case too. The run fails unless each
failure is in known_failures.tsv, and each entry there still fails. Arguments are names of programs to keep to.
"""

import csv
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import llama  # noqa: E402
import samples  # noqa: E402

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
MULTIARCH = sysconfig.get_config_var("MULTIARCH")
TESTS = "/usr/libexec/rocm"


class Gpu:
    def __init__(self, release, target):
        self.prefix, self.target, self.findings = BUILD / "outside" / release, target, set()

    def run(self, command, **environment):
        """Returns what the command prints."""
        command = [str(word).replace("{multiarch}", MULTIARCH) for word in command]
        # Debian links its BLAS into place only when the package is installed.
        environment |= {"LD_LIBRARY_PATH": f"/usr/lib/{MULTIARCH}/blas:/usr/lib/{MULTIARCH}/lapack", "OMP_NUM_THREADS": "1"}
        done = subprocess.run([self.prefix / "enter", BUILD / "bin/aqlet", "exec", "--target", self.target, "--keep-going", "--", *command],
                              env=os.environ | environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        self.findings.update(re.findall(r"^error\[.*", done.stderr, re.MULTILINE))
        if done.returncode != 0 and not done.stdout:
            print(done.stderr[-2000:], file=sys.stderr)
        return done.stdout


def products(gpu):
    verdicts = dict(line.split(": ") for line in gpu.run([sys.executable, HERE / "gemm.py"]).splitlines())
    yield from ((case, verdict == "OK") for case, verdict in verdicts.items())
    if len(verdicts) != 36:
        yield "all 36 products", False


def verified_product(gpu):
    output = gpu.run([f"{TESTS}/librocblas4-bench/rocblas-bench", *"-f gemm -r f32_r -m 96 -n 80 -k 64 -i 1 -j 0 -v 1".split()])
    error = re.search(r"norm_error_1\n.*,(\S+)$", output, re.MULTILINE)
    yield "sgemm", error is not None and float(error[1]) < 1e-5


def device_list(gpu):
    yield "lists the GPU", re.search(r"GPU\[0\].*0000:03:00\.0", gpu.run(["rocm-smi", "--showbus"])) is not None


def tuned_products(gpu):
    """Up to 40 of hipBLASLt's hand-written kernels for each problem."""
    for problem in HIPBLASLT[gpu.target]:
        output = gpu.run([f"{TESTS}/libhipblaslt1-bench/hipblaslt-bench", *problem.split(),
                          *"-m 136 -n 72 -k 208 --beta 1 -v -i 1 -j 0 --algo_method heuristic --requested_solution 40".split()])
        errors = re.findall(r"^ +[NT],[NT],.*,(\S+),\S+,\S+$", output.partition("Winner")[0], re.MULTILINE)
        yield from ((f"{problem} kernel {number}", float(error) < 1e-3) for number, error in enumerate(errors))
        if not errors:
            yield f"{problem} runs", False


def google_tests(package, programs):
    """`programs` has for each test program a filter, and a number: one test in so many runs."""
    def cases(gpu, *arguments):
        for program, (pattern, stride) in programs.items():
            output = gpu.run([f"{TESTS}/{package}/{program}", f"--gtest_filter={pattern}", "--gtest_color=no", *arguments],
                             GTEST_TOTAL_SHARDS=str(stride), GTEST_SHARD_INDEX="0", GTEST_LISTENER="PASS_LINE_IN_LOG")
            states = {name: state for state, name in re.findall(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+\.[^\s,]+)", output)}
            yield from ((f"{program} {name}", state == "OK") for name, state in states.items() if state != "SKIPPED")
            if "[  PASSED  ]" not in output:
                yield f"{program} runs to its end", False
    return cases


def sampled_tests(package, program, group_of):
    def cases(gpu):
        listing = gpu.run([f"{TESTS}/{package}/{program}", "--gtest_list_tests"])
        yield from google_tests(package, {program: (samples.choose(listing, group_of), 1)})(gpu)
    return cases


def rocblas_tests(gpu):
    """Reading its million cases takes minutes, so it is given a file with a small, quick one of each function."""
    with (gpu.prefix / "usr/share/librocblas4-tests/data/rocblas_gtest.data").open("rb") as file:
        # The head is one record between two marks. A record has four names of 64 bytes, and soon after them its sizes.
        size = file.read(4096).index(b"ROCblas\0") - 8
        file.seek(0)
        head, chosen = file.read(size + 16), {}
        while record := file.read(size):
            function, sizes = record[:64].rstrip(b"\0"), memoryview(record[256:512]).cast("q")
            # The tests of bad arguments and of logging compute on memory that they never write.
            is_wanted = function not in chosen and not re.search(b"bad_arg|logging", function) and record.startswith(b"quick", 128)
            if is_wanted and 8 <= max(n for n in sizes if n < 2**31) <= 200:
                chosen[function] = record
            file.seek(6 * size, os.SEEK_CUR)
    with tempfile.NamedTemporaryFile() as data:
        data.write(head + b"".join(chosen.values()))
        data.flush()
        yield from google_tests("librocblas4-tests", {"rocblas-test": ("*quick*", 1)})(gpu, "--data", data.name)


def thrust_tests(gpu):
    for name in THRUST:
        output = gpu.run([f"{TESTS}/librocthrust-tests/test_thrust_{name}", "--sizes=tiny", "--verbose"])
        output = re.sub(r"\x1b\[[\d;]*m", "", output)
        yield from ((f"{name} {test}", state == "PASS") for state, test in re.findall(r"\[(PASS|FAILURE|ERROR)\][^\n]*?(Test\S+)", output))
        if "Totals:" not in output:
            yield f"{name} runs to its end", False


THRUST = ["adjacent_difference", "gather", "merge", "pair_scan", "pair_sort", "replace", "reverse"]
ROCPRIM = {"test_intrinsics": ("*", 8), "test_warp_sort": ("*", 10), "test_warp_scan": ("*", 40), "test_block_shuffle": ("*", 40),
           "test_device_select": ("*Tests/0.Flagged", 1)}
ROCRAND = {f"test_rocrand_kernel_{name}": ("*uniform*:*normal*", 1) for name in ("xorwow", "mrg", "philox4x32_10", "sobol32")}
BYTES = "--transA T --a_type i8_r --b_type i8_r --c_type i32_r --d_type i32_r --compute_type i32_r"
WITH_GELU = "--transA T --precision f16_r --bias_vector --activation_type gelu"
HIPBLASLT = {
    "gfx90a": ["--precision f16_r", "--precision f32_r", "--transB T --precision bf16_r", WITH_GELU, BYTES],
    "gfx1100": [WITH_GELU],
    "gfx1151": ["--transA T --precision bf16_r"],
    "gfx1201": ["--precision bf16_r", "--transA T --a_type f8_r --b_type f8_r --c_type f16_r --d_type f16_r",
                "--transA T --a_type f8_r --b_type bf8_r --c_type f8_r --d_type f8_r", BYTES],
}
BOTH = ("gfx90a", "gfx1100")
# The ROCm release, the targets and the cases of each program.
PROGRAMS = {
    "rocblas-gemm": ("6.4", BOTH, products),
    "rocblas-bench": ("6.4", ("gfx90a",), verified_product),
    "rocblas-test": ("6.4", ("gfx90a",), rocblas_tests),
    "rocprim": ("6.4", BOTH, google_tests("librocprim-tests", ROCPRIM)),
    "rocthrust": ("6.4", BOTH, thrust_tests),
    "hipblaslt": ("7", tuple(HIPBLASLT), tuned_products),
    "rocrand": ("6.4", BOTH, google_tests("librocrand1-tests", ROCRAND)),
    "rocfft": ("6.4", ("gfx1100",), sampled_tests("librocfft0-tests", "rocfft-test", samples.rocfft)),
    "rocsolver": ("6.4", ("gfx90a",), sampled_tests("librocsolver0-tests", "rocsolver-test", samples.rocsolver)),
    "rocsparse": ("6.4", ("gfx90a",), sampled_tests("librocsparse1-tests", "rocsparse-test", samples.rocsparse)),
    "rocm-smi": ("6.4", ("gfx90a",), device_list),
    "llama-operations": ("6.4", BOTH, llama.operations),
    "llama-tokens": ("6.4", BOTH, llama.tokens),
}


def judge(name, target, known):
    """Returns whether everything was as expected."""
    release, _, cases = PROGRAMS[name]
    gpu = Gpu(release, target)
    results = dict(cases(gpu))
    failures = [case for case, passed in results.items() if not passed] + sorted(gpu.findings)
    entries = [entry for entry in known if entry["program"] == name and re.fullmatch(entry["targets"], target)]
    news = [f"FAILED: {case}" for case in failures if not any(re.search(entry["cases"], case) for entry in entries)]
    news += [f"NO LONGER FAILS: {entry['cases']}" for entry in entries if not any(re.search(entry["cases"], case) for case in failures)]
    print(f"{name} on {target}: {sum(results.values())} of {len(results)} pass, {len(gpu.findings)} findings", *news, sep="\n  ", flush=True)
    return bool(results) and not news


def main():
    names = sys.argv[1:] or PROGRAMS
    if unknown := set(names) - set(PROGRAMS):
        sys.exit(f"no program is named {', '.join(unknown)}; there are {', '.join(PROGRAMS)}")
    with (HERE / "known_failures.tsv").open() as file:
        known = list(csv.DictReader(file, delimiter="\t"))
    verdicts = [judge(name, target, known) for name in names for target in PROGRAMS[name][1]]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
