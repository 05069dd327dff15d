"""Runs one benchmark suite and prints its figures, all from this one run."""

import argparse
import json
from collections.abc import Callable

import launch
import load
import lowering
import python
import sim
from common import Result


def show(result: Result, indent: str = "") -> None:
    width = max(map(len, result))
    for key, value in result.items():
        parts = [value] if isinstance(value, dict) else value
        if isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
            for part in parts:
                print(f"{indent}{key}:")
                show(part, indent + "  ")
        else:
            print(f"{indent}{key:<{width}}  {value}")


def main() -> None:
    suites: dict[str, Callable[[], Result]] = {
        "launch": lambda: launch.run(options.gpu),
        "load": load.run,
        "lowering": lowering.run,
        "python": lambda: python.run(options.gpu),
        "sim": sim.run,
    }
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--gpu", action="store_true", help="launch and python: use the real GPU; launch also times latency")
    options = parser.parse_args()
    result = suites[options.suite]()
    if options.json:
        print(json.dumps(result, indent=2))
    else:
        show(result)


if __name__ == "__main__":
    main()
