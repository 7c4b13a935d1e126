from dataclasses import replace

import pytest

from edgetui.analysis import Budgets, check, live_ram, totals, with_chip
from edgetui.analysis.plans import plan_fit
from edgetui.model.chip import Chip
from edgetui.parsers import load
from support import SAMPLE_FILES, SAMPLES, corpus, profile_of

(LEAFSPOT,) = load(SAMPLES / "st_leafspot_h7_c_info.json")


def plan_for(profile, ram_bytes, flash_bytes=None):
    return plan_fit(with_chip(profile, Chip().with_budgets(ram_bytes, flash_bytes)))


@pytest.mark.sweep
def test_a_plan_fits_exactly_where_check_passes():
    sized = [p for p in load(*SAMPLE_FILES) if p.ram]
    assert len(sized) > 4
    for profile in sized:
        for spare in (-1, 0):
            size = totals(profile).ram_bytes + spare
            plan = plan_for(profile, size)
            (verdict,) = check(profile, Budgets(max_ram_bytes=size))
            fits = {"pass": True, "fail": False, "unknown": None}[verdict.status]
            assert (plan.over_bytes, plan.fits) == (-spare, fits), profile.name


def test_holes_alone_can_be_what_is_over():
    peak = max(live_ram(LEAFSPOT))
    pools = [replace(p, used_bytes=peak + 64) if p.kind == "ram" else p for p in LEAFSPOT.pools]
    plan = plan_fit(replace(LEAFSPOT, pools=tuple(pools)), arena_limit=peak)
    assert (plan.over_bytes, plan.hole_bytes, plan.layers) == (64, 64, ())
    assert "Holes" in plan.advice[0]


def test_a_budget_under_the_runtime_is_called_hopeless():
    assert "alone fill" in plan_for(LEAFSPOT, 10).advice[0]


def test_a_cut_report_does_not_fit_for_certain():
    cut = replace(LEAFSPOT, unproven={"memory": "the report is cut off"})
    plan = plan_for(cut, 10**7)
    assert plan.fits is None and "cut off" in plan.verdict


def test_flash_names_the_largest_weights_and_what_int8_saves():
    rows = [{"weight_bytes": 100, "dtype": "int8"}, {"weight_bytes": 800, "dtype": "float32"}]
    profile = profile_of(*rows, flash={"weights": 900, "runtime": 50})
    plan = plan_for(profile, None, 500)
    assert (plan.allowed_bytes, plan.over_bytes, plan.int8_bytes) == (450, 450, 300)
    assert [layer.index for layer in plan.layers] == [2, 1]


def test_the_f4_model_in_40_kib():
    plan = plan_for(load(corpus("st/stm32f4_c_info.json"))[0], 40 * 1024)
    assert (plan.allowed_bytes, plan.over_bytes, plan.hole_bytes) == (29724, 7396, 2112)
    assert len(plan.layers) == 14


def test_the_n6_buffer_cannot_move_on_the_chip():
    (profile,) = load(corpus("st/n6_virtual_pool_hyperram_113sw_c_info.json"))
    plan = plan_fit(profile)
    assert (plan.over_bytes, plan.int8_bytes) == (327_680, 802_816)
    assert "PReLU_18_out_0 cannot move" in plan.advice[0] and "PRelu to int8" in plan.advice[1]
