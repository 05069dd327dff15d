"""Chooses among the hundreds of thousands of cases that a library's test program lists.

Each function gets a case's suite, name and parameters. It returns the group of which one case is to run, or None for a
case that is too large or trivial.
"""

import math
import re
import zlib


def choose(listing, group_of):
    """Returns a filter for GoogleTest. Which case stands for its group is arbitrary, but the same in each run."""
    groups, suite = {}, ""
    for line in filter(str.strip, listing.splitlines()):
        name, _, parameters = line.strip().partition("  # ")
        if not line.startswith(" "):
            suite = name
        elif group := group_of(suite, name, parameters):
            groups.setdefault(group, []).append(suite + name)
    return ":".join(min(names, key=lambda name: zlib.crc32(name.encode())) for names in groups.values())


def rocsolver(suite, _name, parameters):
    sizes = [int(number) for number in re.findall(r"-?\b\d+\b", parameters)]
    # The tests of sparse refactorisation read files that Debian leaves out.
    is_wanted = suite.startswith("checkin_lapack/") and "CSRRF" not in suite
    return suite if is_wanted and sizes and sizes[0] >= 10 and min(sizes) >= 0 and max(sizes) <= 100 else None


def rocsparse(suite, name, parameters):
    function, sizes = re.search(r'function: "(\w+)"', parameters), [int(number) for number in re.findall(r"(?<=_)\d+(?=_)", name)]
    is_wanted = suite.startswith("quick/") and "rand" in name and function and "bad" not in function[1]
    return function[1] if is_wanted and sizes and sizes[0] >= 8 and max(sizes) <= 300 else None


def rocfft(suite, name, _parameters):
    """It compiles its kernels as it runs, for seconds each, so only the plain suites take part."""
    shape = re.search(r"len_([\d_]+?)_[a-z].*batch_(\d+)", name)
    if not shape or not re.fullmatch(r"(pow2|prime|mix)_\dD(_half)?/accuracy_test\.", suite):
        return None
    return suite if 16 <= math.prod(map(int, [*shape[1].split("_"), shape[2]])) <= 20000 else None
