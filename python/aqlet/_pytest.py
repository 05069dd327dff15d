"""The pytest plugin: `pytest --aqlet sim:gfx942` runs a project's Triton tests on the software GPU."""

from collections.abc import Generator

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("aqlet")
    group.addoption("--aqlet", metavar="DEVICE", help="launch Triton's kernels through aqlet, on sim:TARGET or gpu:N")
    group.addoption("--aqlet-checks", metavar="LIST", help="the software GPU's checks (default: all)")
    group.addoption("--aqlet-deadline", metavar="SECONDS", type=float, help="stop a kernel that runs for longer")


# Before any conftest.py, which may ask Triton or PyTorch about the GPU as it is imported.
@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    if options.aqlet is None:
        if options.aqlet_checks is not None or options.aqlet_deadline is not None:
            raise pytest.UsageError("--aqlet-checks and --aqlet-deadline need a device, as in --aqlet sim:gfx942")
        return
    from . import Error

    try:
        from . import _pretend_cuda, triton

        device = triton.use(options.aqlet, checks=options.aqlet_checks, kernel_deadline=options.aqlet_deadline)
    except (Error, ImportError) as error:
        raise pytest.UsageError(f"--aqlet: {error}") from None
    early_config.add_cleanup(triton.reset)
    description = f"{device.info.name}, {device.info.product}"
    if device.info.name.startswith("sim:"):
        early_config.add_cleanup(_pretend_cuda.start(device.info))
        description += f", with the checks {options.aqlet_checks or 'all'}"
    early_config.pluginmanager.register(InUse(description))


class InUse:
    def __init__(self, description: str) -> None:
        self._description = description

    # At the end, because -q leaves the header out, and a simulated pass must not look like one on hardware.
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_line(f"aqlet: Triton's kernels ran on {self._description}")

    # A launch on a GPU does not wait, and its failure belongs to the test that made it.
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        from . import triton

        try:
            yield
        finally:
            if triton._displaced:
                triton.synchronize()
