import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from torch.func import functional_call
from torch.testing import assert_close

from affetto.adapters.bridge import solvers
from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.lstm import Lstm
from affetto.adapters.bridge.path import Path, control_path
from affetto.adapters.bridge.settings import BridgeSettings, CdeSettings
from affetto.errors import AffettoError
from benchmarks.peer_cde import PeerCde
from tests.models import randomised

CHANNELS = 5
SMALL = {"hidden": 6, "width": 16, "dropout": 0, "gate": 0.7}
VARIANTS = [
    {},
    {"step": 0.4, "layers": 2},
    {"step": 2.5},
    {"solver": "euler", "time": "absolute"},
    {"solver": "midpoint", "sampling": "frame"},
    {"interpolation": "cubic"},
    {"solver": "bosh3", "tolerance": 0.01},
    {"adjoint": True},
    "lstm",
]
variants = pytest.mark.parametrize("variant", VARIANTS, ids=str)


def bridge(variant=(), channels=CHANNELS):
    torch.manual_seed(0)
    if variant == "lstm":
        return randomised(Lstm(channels, 0.0125, BridgeSettings(**SMALL))).eval()
    return randomised(
        Cde(channels, 0.0125, CdeSettings(**SMALL | {"sampling": "phone"} | dict(variant)))
    ).eval()


def inputs(lengths, channels=CHANNELS, dtype=torch.float32):
    random = np.random.default_rng(lengths)
    states = torch.tensor(
        random.normal(0, 0.5, (len(lengths), max(lengths), channels)), dtype=dtype
    )
    return states.requires_grad_(), [random.integers(1, 5, length) for length in lengths]


def hidden(model, states, durations):
    phones = [np.arange(len(row)) for row in durations]
    return model.hidden_states(model.path(states, durations), phones).values


def with_gradients(rows, model, states):
    """The rows, and the gradients of a fixed mix of them."""
    flat = torch.cat([row.flatten() for row in rows])
    loss = flat @ torch.arange(len(flat), dtype=flat.dtype).sin() / len(flat) ** 0.5
    wanted = {"states": states, **dict(model.named_parameters())}
    for tensor in wanted.values():
        tensor.grad = torch.zeros_like(tensor)
    loss.backward()
    return flat, {name: tensor.grad for name, tensor in wanted.items()}


def as_torch_has_them(tensors):
    """Our convolutions' weights, or their gradients, in the layout of torch's."""
    laid_out = dict(tensors)
    for name, taps in tensors.items():
        if name.endswith("up.weight"):
            (a, b), (c, d) = (tap.chunk(2, 1) for tap in taps)
            laid_out[name] = torch.stack([c, d, a, b], dim=2)
        elif name.endswith(("conv.weight", "down.weight")):
            laid_out[name] = taps.permute(2, 1, 0)
    return laid_out


def spoken(model, states, durations):
    residuals = model(states, durations)
    return [row[: frames.sum()] for row, frames in zip(residuals, durations, strict=True)]


@pytest.mark.parametrize(
    ("layers", "count"), [(1, 1_137_154), (2, 1_500_162), (4, 2_226_178), (0, 1_531_137)]
)
def test_the_authors_parameter_counts(layers, count):
    model = (
        Cde(512, 0.025, CdeSettings(layers=layers))
        if layers
        else Lstm(512, 0.025, BridgeSettings())
    )
    assert sum(parameter.numel() for parameter in model.parameters()) == count


def assert_matches_torchcde(ours, states, durations, within):
    """The oracle forms whole matrices, with torch's own layers."""
    theirs = PeerCde(states.shape[2], ours.settings, published=False).to(states.dtype)
    theirs.load_state_dict(as_torch_has_them(ours.state_dict()))
    # One at a time, since padding changes its readout.
    alone = [
        theirs(states[[row], : len(frames)], [frames])[0].repeat_interleave(torch.tensor(frames), 0)
        for row, frames in enumerate(durations)
    ]
    outputs, gradients = with_gradients(spoken(ours, states, durations), ours, states)
    expected = with_gradients(alone, theirs, states)
    assert_close((outputs, as_torch_has_them(gradients)), expected, atol=within, rtol=0)
    with torch.inference_mode():  # which has kernels of its own
        inferred = torch.cat([row.flatten() for row in spoken(ours, states, durations)])
    assert_close(inferred, expected[0], atol=within, rtol=0)


@pytest.mark.parametrize("layers", [1, 2, 4])
@pytest.mark.parametrize("step", [1, 0.5, 0.25])
@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(st.integers(2, 5), min_size=1, max_size=3), st.integers(1, 9), st.integers(3, 12))
def test_the_tuned_path_matches_torchcde(layers, step, lengths, channels, size):
    model = bridge({"layers": layers, "step": step, "hidden": size}, channels).double()
    assert_matches_torchcde(model, *inputs(lengths, channels, torch.float64), within=1e-8)


@pytest.mark.parametrize(("layers", "step"), [(1, 0.25), (2, 0.5), (4, 1)])
def test_at_the_papers_size_it_matches_in_float32_too(layers, step):
    model = bridge({"layers": layers, "step": step, "hidden": 128, "width": 128}, 512)
    states, durations = inputs([4, 2], 512)
    assert_matches_torchcde(model, (states.detach() / 5).requires_grad_(), durations, within=1e-4)


@pytest.mark.parametrize("solver", ["rk4", "midpoint", "euler"])
@pytest.mark.parametrize("step", [1, 0.3, 2])
def test_both_solvers_agree_in_training_too(solver, step, monkeypatch):
    model = bridge({"solver": solver, "step": step, "dropout": 0.2, "layers": 2}).double().train()
    states, durations = inputs([3, 5, 1, 4], dtype=torch.float64)

    def solved():
        torch.manual_seed(1)
        return with_gradients(spoken(model, states, durations), model, states)

    tuned = solved()
    assert not torch.allclose(tuned[0], torch.cat(spoken(model, states, durations)).flatten())
    monkeypatch.setattr(solvers, "BYTES_KEPT", 0)
    assert_close(solved(), tuned)
    monkeypatch.setattr(solvers, "tuned", solvers.general)
    assert_close(solved(), tuned)


def test_gradcheck():
    model = bridge({"layers": 2, "step": 0.5}).double()
    states, durations = inputs([3, 2], dtype=torch.float64)
    names, weights = zip(*model.named_parameters(), strict=True)

    def residual(states, *weights):
        return functional_call(model, dict(zip(names, weights, strict=True)), (states, durations))

    assert torch.autograd.gradcheck(residual, (states, *weights), fast_mode=True)


def test_the_adjoint_nears_the_true_gradient_as_steps_shrink():
    states, durations = inputs([4, 3], dtype=torch.float64)

    def error(step):
        models = (bridge({"step": step, "adjoint": on}).double() for on in (False, True))
        direct, adjoint = (
            with_gradients(spoken(m, states, durations), m, states)[1] for m in models
        )
        return max((direct[name] - adjoint[name]).abs().max() for name in direct)

    assert 0 < error(1 / 16) < min(0.01, error(1 / 4) / 20)


class Growth(torch.nn.Module):
    """dZ = Z dX, whose solution is Z₀ exp(X − X₀)."""

    def dropout(self, batch):
        return []

    def drive(self, change):
        return change

    def forward(self, state, drive, dropout):
        return state * drive


def growth_error(**chosen):
    values = torch.tensor([0, 0.8, 0.3, 0.3, 1.5], dtype=torch.float64)[None, :, None]
    path = Path(values, np.array([5]))
    states, (times,) = solvers.solve(Growth(), values[:, 0] + 1, path, CdeSettings(**chosen))
    return (states.values[:, times % 1 == 0] - values.exp()).abs().max().item()


@pytest.mark.parametrize(("solver", "order"), [("rk4", 4), ("midpoint", 2), ("euler", 1)])
def test_each_solver_converges_at_its_order(solver, order):
    errors = [growth_error(solver=solver, step=step) for step in (1 / 16, 1 / 32, 1 / 64)]
    assert -np.diff(np.log2(errors)) == pytest.approx([order, order], abs=0.15)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize(
    "chosen", [{"step": 0.03}, {"solver": "dopri5"}, {"solver": "bosh3"}], ids=str
)
def test_every_way_of_solving_reaches_the_known_solution(chosen, interpolation):
    assert growth_error(**chosen, interpolation=interpolation, tolerance=1e-7) < 1e-4


def test_a_stacked_solve_is_two_fine_solves_in_sequence():
    model = bridge({"layers": 2, "step": 1 / 64}).double()
    path = model.path(*inputs([3], dtype=torch.float64))
    start = model.start(path)
    stacked = solvers.solve(model.field, start, path, model.settings)[0].values[:, ::64]
    layers, in_sequence = model.field.layers, []
    for number, (own, step) in enumerate(zip(start.chunk(2, 1), (1 / 256, 1), strict=True)):
        model.field.layers = layers[number : number + 1]
        path, _ = solvers.solve(model.field, own, path, CdeSettings(**SMALL, step=step))
        in_sequence.append(path.values[:, ::256])
    assert (stacked[:, -1] - start).abs().min() > 1e-3
    assert_close(stacked, torch.cat(in_sequence, dim=2), atol=1e-4, rtol=0)


@variants
@settings(max_examples=5)
@given(st.lists(st.integers(1, 9), min_size=2, max_size=3))
def test_padding_and_neighbours_change_nothing(variant, lengths):
    model, (states, durations) = bridge(variant).double(), inputs(lengths, dtype=torch.float64)
    padded = states.new_full((len(lengths), 12, CHANNELS), torch.nan)
    with torch.no_grad():
        for row, length in enumerate(lengths):
            padded[row, :length] = states[row, :length]
        for row, together in enumerate(spoken(model, padded, durations)):
            alone = model(states[[row], : lengths[row]], [durations[row]])[0]
            assert alone.abs().max() > 0.01
            assert_close(together, alone, atol=1e-9, rtol=0)


@variants
def test_one_phone_zero_durations_and_a_long_neighbour_all_train(variant):
    model, (states, durations) = bridge(variant).train(), inputs([1, 4, 9])
    durations[1][[0, 2, 3]] = 0
    for count in (1, 3):
        rows = spoken(model, states[:count], durations[:count])
        assert [len(row) for row in rows] == [row.sum() for row in durations[:count]]
        flat, gradients = with_gradients(rows, model, states)
        assert all(values.isfinite().all() for values in (flat, *gradients.values()))
    assert all(gradient.any() for gradient in gradients.values())


def test_the_state_stops_at_each_paths_last_phone():
    model, (states, durations) = bridge(), inputs([3, 30])
    path = model.path(states, durations)
    solved, times = solvers.solve(model.field, model.start(path), path, model.settings)
    assert [row[-1] for row in times] == [2, 29]
    assert_close(solved.values[0, :3], hidden(model, states[:1, :3], durations[:1])[0])


@variants
@pytest.mark.parametrize("phone", [1, 4])
def test_one_phones_duration_changes_the_states_values(variant, phone):
    model, (states, (frames,)) = bridge(variant), inputs([5])
    longer = frames + 20 * (np.arange(5) == phone)
    assert (hidden(model, states, [frames]) - hidden(model, states, [longer])).abs().max() > 1e-3


def test_only_absolute_time_tells_fast_speech_from_slow():
    states, (frames,) = inputs([6])
    for time, differs in (("relative", False), ("absolute", True)):
        model = bridge({"time": time})
        fast, slow = (hidden(model, states, [frames * k]) for k in (1, 2))
        assert ((fast - slow).abs().max() > 1e-3) == differs
    seconds = control_path(states[:, :2], [np.array([4, 8])], 0.5, closed=True).values[0, :, -1]
    assert seconds.tolist() == [0, 2, 6]


def test_sampled_by_frame_even_the_last_phone_evolves_instead_of_repeating():
    states, _ = inputs([3])
    for sampling, distinct in (("phone", 3), ("frame", 28)):
        (residual,) = bridge({"sampling": sampling})(states, [np.array([2, 6, 20])])
        assert len(residual.unique(dim=0)) == distinct


@pytest.mark.parametrize("step", [0, -1, float("nan")])
def test_a_step_that_is_not_positive_is_refused(step):
    with pytest.raises(ValidationError, match=r"step\s+Input should be (greater than 0|a finite)"):
        CdeSettings(step=step)


@pytest.mark.parametrize("solver", ["rk4", "dopri5"])
def test_a_state_that_stops_being_finite_is_named(solver):
    model = bridge({"solver": solver})
    model.field.layers[0].head.bias.data[0] = torch.inf
    with pytest.raises(AffettoError, match="state stopped being finite"):
        model(*inputs([4]))


def test_in_bfloat16_the_state_stays_in_float32():
    model, given = bridge(), inputs([4, 2])
    with torch.autocast("cpu", torch.bfloat16):
        mixed = hidden(model, *given)
        model(*given).sum().backward()
    assert mixed.dtype == torch.float32
    assert_close(mixed, hidden(model, *given), atol=0.1, rtol=0)


@pytest.mark.slow
def test_a_training_step_on_300_phones_at_batch_6_fits_in_4_gb():
    step = """
import resource, numpy, torch
from affetto.adapters.bridge.cde import Cde, CdeSettings
model = Cde(512, 0.025, CdeSettings(gate=1))
model(torch.randn(6, 300, 512, requires_grad=True), [numpy.full(300, 3)] * 6).square().mean().backward()
torch.optim.AdamW(model.parameters()).step()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""
    assert int(subprocess.check_output([sys.executable, "-c", step])) < 4e9
