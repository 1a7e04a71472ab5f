"""Properties of positions and routes, on random graphs."""

import math
from itertools import combinations, pairwise
from random import Random

import numpy as np
import pytest
from scipy.optimize import minimize

from webbamt.core.io.formats.layout import Diagram, Layout, lay_out, route
from webbamt.core.io.formats.layout.spacing import spread

SEEDS = range(60)


def random_case(seed, cycles=False):
    random = Random(seed)
    count, density = random.choice([1, 2, 5, 12, 40]), random.choice([0, 0.1, 0.3, 0.9])
    widths, heights = random.choice([[196], [60, 140, 500]]), random.choice([[50], [83, 119, 175]])
    sizes = [(random.choice(widths), random.choice(heights)) for _ in range(count)]
    pairs = [
        pair for pair in combinations(random.sample(range(count), count), 2) if random.random() < density
    ]
    if cycles:
        pairs += [(random.randrange(count), random.randrange(count)) for _ in range(count)]
    arcs = [(*pair, random.choice([None, 0, random.random()])) for pair in pairs]
    return Diagram.of(sizes, arcs), random.choice([(1024, 580), (334, 420), (200, 3000)])


def traced(shaft):
    """Points along a chain of Bézier curves."""
    points, t = np.reshape(shaft, (-1, 2)), np.linspace(0, 1, 12)[:, None, None]
    controls = points[:-1:3], points[1::3], points[2::3], points[3::3]
    return sum(math.comb(3, k) * t**k * (1 - t) ** (3 - k) * controls[k] for k in range(4)).reshape(-1, 2)


def outside(points, corners, sizes):
    """[point, box]: how far the point lies outside the box; negative within it."""
    return np.maximum(corners - points[:, None], points[:, None] - corners - sizes).max(axis=2)


def assert_apart(diagram, layout):
    low, high = layout.corners, layout.corners + diagram.sizes
    overlap = ((low[:, None] < high) & (low < high[:, None])).all(axis=2)
    assert np.array_equal(overlap, np.eye(len(low)))


def assert_joined(diagram, layout):
    for ends, found in zip(diagram.arcs, route(diagram, layout), strict=True):
        points = np.array([found.shaft[:2], found.head[:2]])
        distances = outside(points, layout.corners[ends], diagram.sizes[ends]).diagonal()
        assert distances == pytest.approx([0, 1.5], abs=0.1)
        assert found.shaft[-2:] == pytest.approx(np.reshape(found.head, (3, 2))[1:].mean(axis=0), abs=0.11)
        assert np.isfinite(traced(found.shaft)).all()


@pytest.mark.parametrize("cycles", [False, True])
def test_boxes_never_overlap_and_arcs_join_them_without_passing_through_any(cycles):
    for seed in SEEDS:
        diagram, frame = random_case(seed, cycles)
        layout = lay_out(diagram, frame)
        assert_apart(diagram, layout)
        assert_joined(diagram, layout)
        for found in route(diagram, layout):
            assert outside(traced(found.shaft), layout.corners, diagram.sizes).min() > -0.1, seed


def test_no_arc_runs_against_the_flow():
    flows = set()
    for seed in SEEDS:
        diagram, frame = random_case(seed)
        flow, corners = lay_out(diagram, frame)
        parents, children = (corners + diagram.sizes / 2)[diagram.arcs.T, int(flow == "down")]
        assert (children >= parents - 1).all()
        flows.add(flow)
    assert flows == {"right", "down"}


def test_every_arc_points_down_where_the_height_is_free():
    for seed in SEEDS:
        diagram, _ = random_case(seed)
        tops = lay_out(diagram, (900, math.inf), flows=("down",)).corners[:, 1]
        parents, children = diagram.arcs.T
        assert (tops[children] > tops[parents] + diagram.sizes[parents, 1]).all()


def test_one_graph_gives_one_picture():
    for seed in SEEDS:
        diagram, frame = random_case(seed, cycles=True)
        first, second = lay_out(diagram, frame), lay_out(diagram, frame)
        assert (first.flow, first.corners.tolist()) == (second.flow, second.corners.tolist())
        assert route(diagram, first) == route(diagram, second)


def test_tiers_are_the_layers_whatever_the_arcs_say():
    for seed in SEEDS:
        diagram, frame = random_case(seed, cycles=True)
        tiers = Random(seed).choices([1, 4, 9], k=len(diagram.sizes))
        layout = lay_out(diagram, frame, tiers)
        assert_apart(diagram, layout)
        centres = (layout.corners + diagram.sizes / 2)[:, int(layout.flow == "down")]
        for (tier, centre), (next_tier, next_centre) in pairwise(sorted(zip(tiers, centres, strict=True))):
            assert (next_centre - centre > 1) == (next_tier > tier)


def test_arcs_join_boxes_that_lie_anywhere():
    for seed in SEEDS:
        diagram, _ = random_case(seed, cycles=True)
        corners = 100.0 * np.random.default_rng(seed).integers(-6, 6, diagram.sizes.shape)
        assert_joined(diagram, Layout("down" if seed % 2 else "right", corners))


def test_moving_a_box_between_two_layers_leaves_distant_arcs_alone():
    diagram = Diagram.of([(140, 50)] * 6, [(0, 3, None), (1, 4, None)])
    corners = np.array([(x, y + x / 5) for x in (0, 200) for y in (0, 100, 400)])
    before = route(diagram, Layout("right", corners))
    corners[2] += 100
    assert route(diagram, Layout("right", corners)) == before


@pytest.mark.parametrize("density", [0, 1])
def test_a_long_chain_and_unconnected_nodes_fill_the_frame(density):
    diagram = Diagram.of([(140, 50)] * 2000, [(node, node + 1, None) for node in range(1999 * density)])
    width, height = (lay_out(diagram, (1000, 600)).corners + diagram.sizes).max(axis=0)
    assert width / height == pytest.approx(1000 / 600, rel=0.2)


def test_two_chains_are_untangled():
    pairs = [(0, 3), (1, 2), (2, 4), (3, 5)]
    rows = lay_out(Diagram.of([(140, 50)] * 6, [(*pair, 1) for pair in pairs]), (1000, 600)).corners[:, 1]
    assert all(abs(rows[parent] - rows[child]) < 20 for parent, child in pairs)


def test_the_routes_of_many_long_arcs_are_bounded():
    count = 1500
    diagram = Diagram.of([(140, 50)] * count, [(node, node + 150, None) for node in range(count - 150)])
    routes = route(diagram, lay_out(diagram, (1000, 600), range(count)))
    assert max(len(found.shaft) for found in routes) == 8


@pytest.mark.parametrize("seed", range(10))
def test_spread_is_the_least_squares_solution(seed):
    random = np.random.default_rng(seed)
    targets, widths = random.uniform(-5, 25, 7), random.uniform(1, 2.5, 7)

    def slack(centres):
        return np.append(centres - widths / 2, 20) - np.append(0, centres + widths / 2)

    best = minimize(
        lambda centres: ((centres - targets) ** 2).mean(),
        widths.cumsum(),
        constraints={"type": "ineq", "fun": slack},
        tol=1e-10,
    )
    assert spread(targets, widths, 0.0, 20.0) == pytest.approx(best.x, abs=1e-3)
