"""Where `train net` trains. The GPUs here are mocks."""

import pytest
from helpers import refusal, warnings_in

from connectgen import UsageError

torch = pytest.importorskip("torch")

from connectgen.learning.net.device import choose_device  # noqa: E402

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def mock_gpu(monkeypatch):
    """Gives a function that makes PyTorch see one card."""
    ones = torch.ones

    def install(has_bfloat16=True, is_dropped=False):
        def ones_on_the_card(shape, device):
            assert device == "cuda"
            if is_dropped:
                raise torch.AcceleratorError(f"{NO_KERNEL}\nCompile with TORCH_USE_CUDA_DSA")
            return ones(shape)

        def is_bf16_supported(including_emulation=True):
            return has_bfloat16 or including_emulation

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", is_bf16_supported)
        monkeypatch.setattr(torch, "ones", ones_on_the_card)

    return install


@pytest.mark.parametrize("wanted", [None, "cuda"])
@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_the_precision_suits_the_card(mock_gpu, wanted, has_bfloat16):
    mock_gpu(has_bfloat16)
    assert choose_device(wanted) == ("cuda", has_bfloat16)


def test_a_dropped_card_is_passed_over_aloud(mock_gpu, caplog):
    mock_gpu(is_dropped=True)
    assert choose_device(None).name == "cpu"
    assert f"({NO_KERNEL}), so training uses the CPU" in warnings_in(caplog)


def test_a_dropped_card_is_refused_if_it_was_asked_for(mock_gpu):
    mock_gpu(is_dropped=True)
    with pytest.raises(UsageError, match="no kernel image"):
        choose_device("cuda")


def test_the_cpu_can_be_chosen_beside_a_good_card(mock_gpu):
    mock_gpu()
    assert choose_device("cpu").name == "cpu"


@pytest.mark.parametrize(("device", "cause"), [("cuda", "needs a GPU"), ("tpu", "cpu or cuda")])
def test_a_device_that_is_not_there_is_refused(device, cause, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert cause in refusal(f"train net connect4 --device {device} -o n.onnx")
