"""The networks against the papers' own equations, and their training."""

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.signal import correlate
from scipy.special import expit, softmax

import oddwatch
from oddwatch import Footage
from oddwatch.detectors import registry
from oddwatch.detectors.contract import Observation
from oddwatch.detectors.networks import training
from oddwatch.detectors.networks.crae import CRAE, PeepholeConvLSTM, SlidingCRAE, attend
from oddwatch.detectors.networks.hybrid import MemoryCRAE
from oddwatch.detectors.networks.layers import SubpixelTranspose, table_1
from oddwatch.detectors.networks.memae import MemoryAE
from oddwatch.detectors.networks.memory import Memory, distinct_patterns, entropy
from oddwatch.export.pictures import explain
from oddwatch.features.picture import to_grey
from oddwatch.video.scaling import resize


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


@torch.no_grad()
def test_table_1():
    network, clip, decoded = CRAE(), torch.rand(1, 5, 1, 227, 227), []
    for layer in network.decoder:
        layer.register_forward_hook(
            lambda _, given, made: decoded.append((given[0].shape[1], *made.shape[1:]))
        )
    assert [f.shape[1:] for f in network.encode(clip[0])] == [
        (128, 55, 55),
        (64, 27, 27),
        (64, 13, 13),
        (32, 13, 13),
    ]
    assert network(clip).frames.shape == clip.shape
    assert decoded == [(32, 64, 13, 13), (128, 64, 27, 27), (128, 128, 55, 55), (256, 5, 227, 227)]
    rebuilt = MemoryAE()(clip)
    assert rebuilt.frames.shape == clip.shape and rebuilt.recalls[0].weights.shape == (
        1,
        13,
        13,
        1000,
    )
    assert MemoryAE().memory.slots.shape == (1000, 64)


@torch.no_grad()
def test_the_cell_is_equations_2_to_6():
    lstm = PeepholeConvLSTM(3)
    lstm.peepholes.normal_()
    x, h, c = np.random.default_rng(0).normal(size=(3, 3, 6, 7)).astype(np.float32)
    w_x, w_h, b = (
        np.split(t.numpy(), 4)
        for t in (lstm.from_input.weight, lstm.from_hidden.weight, lstm.from_input.bias)
    )
    w_cz, w_cr, w_co = lstm.peepholes.numpy()

    def summed(gate):
        maps = [
            sum(
                correlate(x[i], w_x[gate][o, i], "same") + correlate(h[i], w_h[gate][o, i], "same")
                for i in range(3)
            )
            for o in range(3)
        ]
        return np.array(maps) + b[gate][:, None, None]

    z, r = expit(summed(0) + w_cz * c), expit(summed(1) + w_cr * c)
    cell = z * np.tanh(summed(2)) + r * c
    hidden = expit(summed(3) + w_co * c) * np.tanh(cell)
    got = lstm(*(torch.from_numpy(part)[None] for part in (x, h, c)))
    np.testing.assert_allclose(torch.cat(got), [hidden, cell], atol=1e-5)


def test_attention_is_equations_7_and_8():
    states = np.random.default_rng(0).normal(0, 0.4, size=(5, 2, 4, 4)).astype(np.float32)
    alpha = softmax([state.ravel() @ states[-1].ravel() / 10 for state in states])
    attended, weights = attend(list(torch.from_numpy(states)[:, None]), as_a_whole=True)
    np.testing.assert_allclose(weights[0], alpha, atol=1e-6)
    np.testing.assert_allclose(attended[0], np.tensordot(alpha, states, 1), atol=1e-6)
    alpha = softmax((states * states[-1]).sum(axis=1, keepdims=True) / 10, axis=0)
    attended, _ = attend(list(torch.from_numpy(states)[:, None]))
    np.testing.assert_allclose(attended[0], (alpha * states).sum(axis=0), atol=1e-6)


@torch.no_grad()
@pytest.mark.parametrize("name", ["crae", "hybrid"])
def test_a_crop_and_a_whole_frame_agree(name):
    """On what lies far enough from the crop's edges to see none of them."""
    network, clip = registry.create(name).build().eval(), 3 * torch.randn(1, 5, 6, 16, 400)
    whole, crop = (network(part).frames[..., :64] for part in (clip, clip[..., :240]))
    torch.testing.assert_close(crop, whole)
    network.attends_as_a_whole = True
    whole, crop = (network(part).frames[..., :64] for part in (clip, clip[..., :240]))
    assert not torch.allclose(crop, whole, atol=1e-6)


def test_an_empty_view_is_not_run_through_the_network(camera):
    model = oddwatch.learn(camera.film([], 4), detector="memae", settings={"steps": 2})
    calls = []
    model.scorer.network.register_forward_hook(lambda *_: calls.append(1))
    stream, observer = model.scorer(), model.detector.observer()
    spec = model.frame_spec
    for picture, time_s in camera.film([], 5):
        if (planes := observer.observe(resize(to_grey(picture), spec), time_s)) is not None:
            assert stream.push(Observation(time_s, planes))
    assert len(calls) < 10


@torch.no_grad()
def test_addressing_shrinkage_and_entropy():
    memory, z = Memory(50, 8), np.random.default_rng(0).normal(size=8).astype(np.float32)
    slots = memory.slots.numpy()
    w = softmax(
        slots @ z / (np.linalg.norm(slots, axis=1) * np.linalg.norm(z)) / memory.temperature
    )
    w = np.where(w > 1 / 50, w, 0)
    w /= w.sum()
    recalled, recall = memory(torch.from_numpy(z).reshape(1, 8, 1, 1))
    np.testing.assert_allclose(recall.weights.ravel(), w, atol=1e-6)
    np.testing.assert_allclose(recalled.ravel(), w @ slots, atol=1e-6)
    assert entropy(recall.weights).item() == pytest.approx(
        -(w[w > 0] * np.log(w[w > 0])).sum(), abs=1e-5
    )
    assert 0 < np.count_nonzero(w) < 15
    assert memory(torch.zeros(1, 8, 1, 1))[1].weights.sum().item() == pytest.approx(1)


def test_both_kinds_of_collapse_are_measured():
    assert distinct_patterns(torch.eye(6)) == pytest.approx(6, rel=1e-4)
    assert distinct_patterns(torch.eye(6)[[0] * 6]) == pytest.approx(1)
    assert distinct_patterns(torch.full((6, 6), 1 / 6)) == pytest.approx(1)


@torch.no_grad()
@pytest.mark.parametrize(
    "build",
    [
        CRAE,
        lambda: CRAE(table_1((8, 4, 4, 2)), attention=False),
        lambda: MemoryCRAE(table_1((8, 4, 4, 2))[1:3], channels=1),
    ],
)
def test_streaming_equals_the_plain_computation(build):
    network, frames = build().eval(), torch.rand(1, 8, 1, 51, 67)
    sliding = SlidingCRAE(network, 5)
    streamed = [sliding.push(frame) for frame in frames.unbind(1)]
    assert streamed[:4] == [None] * 4
    for start, rebuilt in enumerate(streamed[4:]):
        torch.testing.assert_close(
            rebuilt.frames, network(frames[:, start : start + 5]).frames, atol=1e-4, rtol=1e-3
        )


@torch.no_grad()
def test_the_paper_preset_sums_absolute_errors_on_every_frame():
    detector = registry.create("memae", {"preset": "paper"})
    network = detector.build().eval()
    frames = np.random.default_rng(0).integers(256, size=(6, 227, 227), dtype=np.uint8)
    stream = detector.scorer(
        {f"network.{name}": t.numpy() for name, t in network.state_dict().items()}
    )()
    maps = [stream.push(Observation(n / 25, frame)) for n, frame in enumerate(frames)]
    clip = torch.from_numpy(frames[None, 1:, None] / np.float32(255))
    assert maps[:4] == [None] * 4 and detector.frame_spec(1.5) == oddwatch.FrameSpec(227, 227, None)
    assert maps[-1]["error"].sum() == pytest.approx(
        (network(clip).frames - clip)[0, -1].abs().sum().item(), rel=1e-4
    )


def test_interrupted_training_resumes_to_the_same_weights(normal, tmp_path):
    steps = []

    def interrupt_once(progress):
        if progress.stage == "Training":
            steps.append(progress.note)
            if len(steps) == 8:
                raise KeyboardInterrupt

    job = {"footage": Footage(normal, end=10), "detector": "memae", "settings": {"steps": 15}}
    with pytest.raises(KeyboardInterrupt):
        oddwatch.learn(output=tmp_path / "a.model", on_progress=interrupt_once, **job)
    resumed = oddwatch.learn(output=tmp_path / "a.model", on_progress=interrupt_once, **job)
    assert len(steps) == 15 and "loss" in steps[0]
    assert all(
        np.array_equal(resumed.state[name], array)
        for name, array in oddwatch.learn(**job).state.items()
    )
    assert [path.name for path in tmp_path.iterdir()] == ["a.model"]


def test_training_stops_early_when_held_out_footage_gains_nothing(normal, monkeypatch):
    monkeypatch.setattr(training, "_CHECK_EVERY_STEPS", 1)
    model = oddwatch.learn(
        Footage(normal, end=10), detector="hybrid", settings={"steps": 500, "learning_rate": 1e-30}
    )
    assert model.state["training"][0] == 7


def test_divergence_and_collapse_stop_training_and_say_so(normal):
    for settings, complaint in (
        ({"learning_rate": 1e6}, "diverged"),
        ({"memory_size": 1}, "collapsed"),
    ):
        with pytest.raises(training.TrainingError, match=complaint):
            oddwatch.learn(
                Footage(normal, end=10), detector="memae", settings={"steps": 10, **settings}
            )


def test_the_workings_can_be_drawn(normal, odd, tmp_path):
    model = oddwatch.learn(Footage(normal, end=6), detector="hybrid", settings={"minutes": 0.01})
    explain(model, odd, 8.0, tmp_path / "workings.png")
    assert Image.open(tmp_path / "workings.png").height > 500


@pytest.mark.parametrize("output_size", [None, [27, 35], [30, 37]])
def test_the_subpixel_layer_is_pytorchs_transposed_convolution(output_size):
    plain, ours = torch.nn.ConvTranspose2d(6, 5, 11, 4), SubpixelTranspose(6, 5, 11, 4)
    ours.load_state_dict(plain.state_dict())
    x = torch.randn(2, 6, 5, 7)
    expected, found = (layer(x, output_size=output_size) for layer in (plain, ours))
    for result in (expected, found):
        result.square().sum().backward()
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(ours.weight.grad, plain.weight.grad, rtol=1e-4, atol=1e-4)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("name", ["crae", "memae", "hybrid"])
def test_a_model_trained_on_a_gpu_scores_alike_on_a_cpu(normal, odd, tmp_path, name):
    model = oddwatch.learn(
        Footage(normal, end=20), detector=name, settings={"steps": 100, "device": "cuda"}
    )
    on_gpu, on_cpu = (
        next(
            oddwatch.scan(
                odd, tmp_path / d, model=model, settings={"device": d}, clips=False
            ).scores()
        ).score
        for d in ("cuda", "cpu")
    )
    assert np.corrcoef(on_gpu, on_cpu)[0, 1] > 0.95
