from harness import run_python

TESTS = """
import pytest, torch, triton, triton.language as tl

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

@triton.jit
def double(x, n):
    at = tl.arange(0, 64)
    tl.store(x + at, 2 * tl.load(x + at, at < n), at < n)

class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return 2 * x

    @staticmethod
    def backward(context, change):
        result = torch.empty(change.shape, device="cuda").copy_(change)
        double[(1,)](result, result.numel())
        return result

def test_right():
    host = torch.arange(10.0)
    for x in (host.cuda(), host.to("cuda:0"), torch.arange(10.0, device=torch.device("cuda"))):
        assert x.is_cuda
        with torch.cuda.device(x.device):
            double[(1,)](x, 10)
        torch.cuda.synchronize()
        assert torch.equal(x.cpu(), 2 * host)

def test_overrun():
    double[(1,)](torch.zeros(10, device="cuda"), 11)

def test_backward():
    x = torch.ones(10, device="cuda", requires_grad=True)
    Double.apply(x).sum().backward()
    assert x.grad.tolist() == [2] * 10
"""


def test_one_option_runs_tests_that_were_written_for_a_gpu(tmp_path):
    (tmp_path / "test_double.py").write_text(TESTS)
    done = run_python("-m", "pytest", "-q", "--aqlet", "sim:gfx1100", cwd=tmp_path)
    assert "1 failed, 2 passed" in done.stdout, done.stdout + done.stderr
    assert "global-out-of-bounds" in done.stdout and "test_double.py:9" in done.stdout
    assert "ran on sim:gfx1100" in done.stdout


def test_checks_need_a_device(tmp_path):
    done = run_python("-m", "pytest", "--aqlet-checks", "all", cwd=tmp_path)
    assert done.returncode == 4 and "need a device" in done.stderr
