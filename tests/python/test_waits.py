"""The GIL, signals, output, and the end of handles and of the process."""

import gc
import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import aqlet
import numpy
import pytest
from harness import compile_kernels, refused, run_script

ONE = {"groups": 1, "block": 1}


def fill_the_ring(queue, kernel):
    for _ in range(100):
        queue.launch(kernel, **ONE)


WAITS = {
    "queue": lambda queue, out, kernel: queue.wait(),
    "event": lambda queue, out, kernel: queue.mark().wait(),
    "device": lambda queue, out, kernel: queue.device.synchronize(),
    "transfer": lambda queue, out, kernel: out.numpy(),
    "ring": lambda queue, out, kernel: fill_the_ring(queue, kernel),
}


@pytest.mark.parametrize("kind", WAITS)
def test_a_wait_answers_ctrl_c_and_lets_other_threads_run(device, untyped, gate, kind):
    queue = device.queue(slots=64)
    gate.hold(queue)
    main = threading.get_ident()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, signal.pthread_kill, (main, signal.SIGINT)).start()
        WAITS[kind](queue, gate.out, untyped.kernel("nothing"))
    threading.Timer(0.05, gate.open).start()
    WAITS[kind](queue, gate.out, untyped.kernel("nothing"))
    assert gate.out.numpy() == 7


def test_a_timeout_gives_the_whole_time_and_leaves_the_queue_usable(device, untyped, gate):
    queue = device.queue(slots=64, timeout=0.05)
    gate.hold(queue)
    event = queue.mark()
    for wait in (queue.wait, event.wait, lambda: device.synchronize(0.05), lambda: fill_the_ring(queue, untyped.kernel("nothing"))):
        with refused("timeout", "waited 50 ms"):
            wait()
    assert not event.ready() and not queue.try_launch(untyped.kernel("nothing"), **ONE)
    gate.open()
    queue.wait(float("inf"))
    assert event.ready() and queue.mark().since(event) >= 0


def test_a_wait_ends_while_another_thread_keeps_launching(device, queue, untyped):
    stop, store, out = threading.Event(), untyped.kernel("store", "u32*, u32"), device.zeros(2048, "uint32")

    def launch():
        while not stop.is_set():
            queue.launch(store, out, 1, groups=8, block=256)

    with ThreadPoolExecutor() as pool:
        launching = pool.submit(launch)
        try:
            while queue.idle():
                assert not launching.done()
            queue.wait(300)
        finally:
            stop.set()
    queue.abort()


def test_printf_reaches_sys_stdout(device, queue, capsys):
    say = device.load(compile_kernels("kernels/test/buffered_printf.hip", "gfx942", "-mprintf-kind=buffered")).kernel("say")
    queue.launch(say, numpy.int32(4), None, **ONE)
    queue.wait()
    assert capsys.readouterr().out == "4: text 0.5\n"


def test_handles_go_in_any_order_on_any_thread():
    path = compile_kernels("kernels/test/typed.hip")
    orders = list(itertools.permutations(range(6)))[::10]
    # More than the 64 devices that can be open at once, so each must really close.
    assert len(orders) > 64
    with ThreadPoolExecutor(2) as pool:
        for order in orders:
            device = aqlet.open("sim:gfx942", threads=1)
            module, queue, array = device.load(path), device.queue(), numpy.ones(4, numpy.float32)
            kernel, buffer = module.kernel("scale"), device.from_dlpack(array)
            queue.launch(kernel, buffer, 2, 4, groups=1, block=4)
            handles = dict(enumerate([device, module, kernel, buffer, queue, queue.mark()]))
            del device, module, kernel, buffer, queue
            for index in order:
                pool.submit(handles.__delitem__, index).result()
            assert array.tolist() == [2] * 4
    gc.collect()


def test_exit_waits_for_no_thread_and_loses_no_text():
    done = run_script(
        """
        import sys, threading, time, aqlet, numpy
        device = aqlet.open("sim:gfx942")
        stuck = aqlet.open("sim:gfx942")
        queue, flag = stuck.queue(), stuck.pinned(1, "uint32")
        queue.launch(stuck.load(sys.argv[2]).kernel("wait_then_store"), flag, flag, numpy.int32(0), groups=1, block=1)
        threading.Thread(target=queue.wait, daemon=True).start()
        time.sleep(0.05)
        print("first")
        device.queue().launch(device.load(sys.argv[1]).kernel("say"), numpy.int32(1), None, groups=1, block=1)
        cycle = [device, device.from_dlpack(numpy.zeros(1))]
        cycle.append(cycle)
        """,
        compile_kernels("kernels/test/buffered_printf.hip", "gfx942", "-mprintf-kind=buffered"),
        compile_kernels("kernels/test/runtime.hip"),
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "first\n1: text 0.5\n", "")


def test_ctrl_c_ends_a_program_without_waiting_for_its_kernel():
    done = run_script(
        """
        import signal, sys, threading, aqlet, numpy
        device = aqlet.open("sim:gfx942")
        queue, flag = device.queue(), device.pinned(1, "uint32")
        queue.launch(device.load(sys.argv[1]).kernel("wait_then_store"), flag, flag, numpy.int32(0), groups=1, block=1)
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        queue.wait()
        """,
        compile_kernels("kernels/test/runtime.hip"),
    )
    assert done.returncode == -signal.SIGINT and done.stderr.endswith("KeyboardInterrupt\n")
