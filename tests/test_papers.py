"""The papers' equations against values worked out by other means."""

import math

import numpy as np
import pytest
import shapely
from maps import count, stairs
from scipy import stats
from shapely import LineString

from mdl_gis import MdlError, segment_signal, simplify
from mdl_gis.search import split
from mdl_gis.search.split import NEXT, STEPS, X, Y

SIGMA_0 = 12**-0.5
ZIGZAG = [(0, 0), (10, 4), (20, 9), (30, 2), (40, -6), (50, -1), (60, 0)]


def table(points, steps=1):
    line = np.zeros((len(points), NEXT + 1))
    line[:, [X, Y]], line[:, STEPS] = points, steps
    return line


def noise_by_density(points, a):
    """Equations 22 to 26, point by point from the normal density of equation 25."""
    z = np.array(points, float) @ [1, 1j]
    y = ((z - z[0]) * np.exp(-1j * np.angle(z[-1] - z[0]))).imag
    errors = y[1:] - a * y[:-1]
    sigma = np.sqrt(np.mean(errors**2))
    return np.log2(sigma / SIGMA_0) + np.log2(np.ptp(y)) - stats.norm.logpdf(errors, scale=sigma).sum() / np.log(2)


def markov_chain(sigma_r, sigma_alpha, size, seed=0):
    """Equations 9, 12 and 15."""
    r, alpha = np.random.default_rng(seed).normal(0, [[sigma_r], [sigma_alpha]], (2, size))
    z = np.r_[0, 1000, 1000 * np.exp((r + 1j * alpha).cumsum())].cumsum()
    return np.c_[z.real, z.imag], r, alpha


@pytest.mark.parametrize(("sigma_r", "sigma_alpha"), [(0.02, 0.5), (0.05, 0.1)])
def test_markov_parameters_are_recovered(sigma_r, sigma_alpha):
    points, _, _ = markov_chain(sigma_r, sigma_alpha, 4000)
    assert split.markov_parameters(table(points), 4001, False)[:2] == pytest.approx((sigma_r, sigma_alpha), rel=0.04)


def test_polyline_bits_are_the_sum_of_equation_17():
    points, r, alpha = markov_chain(0.1, 0.4, 30)
    step = stats.gmean(np.hypot(*np.diff(points, axis=0).T))
    expected = math.log2(math.pi * 1000**2)
    for values in (r, alpha):
        sigma = np.sqrt(np.mean(values**2))
        expected += np.log2(sigma * step / SIGMA_0) - np.log2(stats.norm.pdf(values, scale=sigma) / step).sum()
    assert split.polyline_bits(table(points), 31, False) == pytest.approx(expected)


@pytest.mark.parametrize("a", [0, 0.4, 1])
def test_noise_bits(a):
    turned = np.array(ZIGZAG) @ [[0.6, 0.8], [-0.8, 0.6]]
    assert split.noise_bits(table(turned), 0, 6, a) == pytest.approx(noise_by_density(ZIGZAG, a))


def test_noise_bits_by_hand():
    # Offsets 0, 3, 0 and a = 1: errors 3 and -3, so sigma is 3.
    expected = math.log2(3 * 12**0.5) + math.log2(3) + math.log2(2 * math.pi * math.e * 9)
    assert split.noise_bits(table([(0, 0), (5, 3), (10, 0)]), 0, 2, 1) == pytest.approx(expected)


def test_estimated_correlation_is_the_least_squares_one():
    a = (4 * 9 + 9 * 2 - 2 * 6 + 6) / (16 + 81 + 4 + 36 + 1)
    assert split.noise_bits(table(ZIGZAG), 0, 6, split.AUTO) == pytest.approx(noise_by_density(ZIGZAG, a))


def test_pixels_that_the_polygonizer_left_out_still_count():
    corners = [(0, 0), (7, 0), (7, 3), (12, 3), (12, 9)]
    dense = shapely.get_coordinates(LineString(corners).segmentize(1))
    sparse = table(corners, [0, 7, 3, 5, 6])
    assert split.noise_bits(sparse, 0, 4, 0.5) == pytest.approx(noise_by_density(dense, 0.5))
    assert split.polyline_bits(sparse, 4, False) == pytest.approx(split.polyline_bits(table(dense), 21, False))


def test_three_hypotheses():
    vertex = math.log2(60) + math.log2(15)
    line = table(ZIGZAG)

    def noise(i, j):
        return split.noise_bits(line, i, j, 0)

    expected = (
        noise_by_density(ZIGZAG, 0),
        vertex + noise(0, 2) + noise(2, 6),
        2 * vertex + noise(0, 2) + noise(2, 4) + noise(4, 6),
    )
    assert split.hypotheses(line, 0, 6, 0) == pytest.approx((*expected, 2, 2, 4))
    assert split.hypotheses(line, 0, 3, 0)[2] == math.inf  # Condition 36: all points lie on one side.


def test_recursion_finds_the_corners_of_a_noisy_polyline():
    points = shapely.get_coordinates(LineString([(0, 0), (900, 400), (1500, -500), (2400, 0)]).segmentize(30))
    corners = [k for k, point in enumerate(points.tolist()) if point in ([900, 400], [1500, -500])]
    line = table(points + np.random.default_rng(1).normal(0, 1, points.shape))
    assert split.generalize(line, len(points) - 1, 0)
    assert [line[0, NEXT], line[corners[0], NEXT], line[corners[1], NEXT]] == [*corners, len(points) - 1]


def test_necessary_condition_keeps_a_line_that_the_chain_alone_describes_better():
    smooth, _, _ = markov_chain(0.0001, 0.0003, 40)
    assert not split.generalize(table(smooth), 41, 0)


def test_split_straightens_a_staircase_and_correlation_keeps_fewer():
    assert count(simplify(LineString(stairs(200, 0.37)), method="split")) <= 4
    x = np.arange(600)
    wave = np.round(25 * np.sin(x / 30))
    line = LineString(np.c_[x.repeat(2)[1:], wave.repeat(2)[:-1]])
    counts = [count(simplify(line, method="split", correlation=a)) for a in (0, 0.9, 1)]
    assert counts[0] > counts[1] > counts[2]


def square_signal(deviation, periods):
    return np.tile([0] * 4 + [deviation] * 4, periods)


@pytest.mark.parametrize(
    ("deviation", "periods", "intervals"),
    [(1, 4, 1), (1, 200, 1), (100, 4, 8), (100, 200, 400), (3, 4, 8), (3, 200, 1)],
    ids=["small short", "small long", "large short", "large long", "between short", "between long"],
)
def test_three_regimes_of_figure_4(deviation, periods, intervals):
    assert len(segment_signal(square_signal(deviation, periods)).levels) == intervals


def test_signal_bits_are_equation_4():
    exact, noisy = segment_signal(square_signal(100, 4)), segment_signal(square_signal(3, 200))
    assert exact.bits == pytest.approx([math.log2(101 * 32)] * 8)
    assert noisy.bits == pytest.approx(
        [math.log2(4 * 1600) + 1600 * (math.log2(1.5) + math.log2(2 * math.pi * math.e) / 2)]
    )
    assert (noisy.levels.tolist(), noisy.scales.tolist()) == ([1.5], [1.5])


def test_each_interval_gets_its_own_scale():
    rng = np.random.default_rng(0)
    found = segment_signal(np.r_[np.zeros(300), rng.normal(5, 0.2, 400), rng.normal(12, 2, 3000)].round(2))
    assert found.intervals.tolist() == [[0, 300], [300, 700], [700, 3700]]
    assert found.levels == pytest.approx([0, 5, 12], abs=0.2)
    assert found.scales == pytest.approx([0, 0.2, 2], rel=0.1)


def test_empty_and_bad_signals():
    assert segment_signal([]).intervals.shape == (0, 2)
    assert segment_signal([4.2]).levels.tolist() == [4.2]
    with pytest.raises(MdlError, match="sample 1 of the signal is NaN"):
        segment_signal([1, np.nan])
    with pytest.raises(MdlError, match="one-dimensional"):
        segment_signal([[1, 2]])
