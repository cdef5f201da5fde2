"""Corrections laid over tags, and over the slightly different tags of a later analysis."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest

from earmark.corrections import actions
from earmark.corrections.patches import bound_up_with, corrected
from earmark.errors import InputError
from earmark.result import make_tag
from earmark.vocabulary import LABELS, OVERLAPPING_LAYERS
from tests.search.planted import CONCERT, DURATION, spans, tags_of


def layer_of(name):
    return tags_of({name: CONCERT[name]})


def after(correction, layer, **found):
    return spans(corrected(tags_of(CONCERT | found), correction.patches), layer)


def test_a_rejected_tag_stays_away_when_it_is_drawn_wider():
    rejection = actions.reject(layer_of("activity")[1])
    later = [("music", 0, 41), ("applause", 39.4, 51.5), ("applause", 90, 95)]
    assert after(rejection, "activity", activity=later) == [("music", 0, 41), ("applause", 90, 95)]
    assert after(rejection, "activity", activity=[("applause", 40, 70)]) == [("applause", 50, 70)]


def test_rejecting_one_label_leaves_room_for_another():
    rejection = actions.reject(layer_of("key")[0])
    assert after(rejection, "key", key=[("A major", 0, 40)]) == [("A major", 0, 40)]


def test_a_changed_tag_leaves_no_sliver_or_gap_after_reanalysis():
    change = actions.change(layer_of("section")[3], None, None, "C", None)
    later = [("A", 50, 64.2), ("B", 64.2, 81.5), ("A", 81.5, 100)]
    assert after(change, "section", section=later) == [("A", 50, 65), ("C", 65, 80), ("A", 80, 100)]


def test_an_added_tag_takes_exactly_its_stretch():
    assert after(actions.add("key", "d minor", 0.5, 10, None), "key")[:3] == [
        ("F# minor", 0, 0.5),
        ("D minor", 0.5, 10),
        ("F# minor", 10, 40),
    ]
    low = [("low", 0, 30)]
    assert after(actions.add("texture", "high", 10, 30, None), "texture", texture=low) == [
        ("low", 0, 10),
        ("high", 10, 30),
    ]


def test_sections_and_phrases_follow_corrected_pieces():
    split = actions.add_boundary("piece", layer_of("piece"), 70, None)
    assert after(split, "piece") == [("1", 0, 40), ("2", 50, 70), ("3", 70, 100)]
    assert after(split, "phrase")[2:] == [("1", 50, 65), ("2", 65, 70), ("1", 70, 100)]
    longer = actions.change(layer_of("piece")[1], 45, 80.4, None, None)
    assert after(longer, "section")[2:] == [("A", 45, 65), ("B", 65, 80.4)]
    assert after(actions.reject(layer_of("piece")[0]), "piece") == [("1", 50, 100)]


def test_overlapping_occurrences_of_a_motif_are_rejected_one_by_one():
    stretto = [("fate", 0, 10), ("fate", 6, 16)]
    assert after(actions.reject(make_tag("motif", *stretto[0], 1)), "motif", motif=stretto) == stretto[1:]


def test_an_import_settles_rounding_and_refuses_real_overlaps():
    def imported(layer, *tags):
        return after(actions.import_labels(tags_of({layer: tags}), "a.txt", replace_until=DURATION), layer)

    assert imported("section", ("A", 0, 10.01), ("B", 10, 20), ("B", 10, 20)) == [("A", 0, 10), ("B", 10, 20)]
    assert imported("activity", ("speech", 0, 9), ("speech", 5, 12)) == [("speech", 0, 12)]
    with pytest.raises(InputError, match="section A at 0:00 overlaps section B"):
        imported("section", ("A", 0, 15), ("B", 10, 20))


def random_correction(rng, tags):
    tag = rng.choice(tags)
    layer, (start, end) = tag["layer"], sorted(rng.sample(range(DURATION + 1), 2))
    same = [other for other in tags if other["layer"] == layer]
    label = rng.choice(LABELS[layer] or ["C" if layer == "section" else None])
    return rng.choice(
        [
            lambda: actions.add(layer, label, start, end, None),
            lambda: actions.change(tag, start, end, label, None),
            lambda: actions.reject(tag),
            lambda: actions.clear(layer, None, start, end),
            lambda: actions.add_boundary(layer, same, start, label),
            lambda: actions.move_boundary(layer, same, tag["end"], end),
            lambda: actions.reject_boundary(layer, same, tag["end"]),
        ]
    )()


@pytest.mark.parametrize("seed", range(40))
def test_any_corrections_leave_sound_layers_and_the_last_one_holds(seed):
    rng = random.Random(seed)
    shift = {time: time + rng.uniform(-0.4, 0.4) for time in range(1, DURATION)} | {0: 0, DURATION: DURATION}
    later = {layer: [(label, shift[a], shift[b]) for label, a, b in tags] for layer, tags in CONCERT.items()}
    patches = []
    for _ in range(15):
        with suppress(InputError):
            patches += random_correction(rng, corrected(tags_of(CONCERT), patches)).patches
        for found in (CONCERT, later):
            tags = corrected(tags_of(found), patches)
            assert all(0 <= tag["start"] < tag["end"] <= DURATION for tag in tags)
            lanes = sorted(
                ((t["layer"], t["label"] if t["layer"] in OVERLAPPING_LAYERS else ""), t["start"], t["end"])
                for t in tags
            )
            assert all(one[2] <= other[1] for one, other in pairwise(lanes) if one[0] == other[0])
            stated = {(t["layer"], t["start"], t["end"]) for t in tags if t.get("source") == "person"}
            assert {(t["layer"], t["start"], t["end"]) for patch in patches[-1:] for t in patch["tags"]} <= stated
    assert patches


@pytest.mark.parametrize("seed", range(20))
def test_a_layer_is_corrected_alike_with_only_those_bound_up_with_it(seed):
    rng, found, patches = random.Random(seed), tags_of(CONCERT), []
    for _ in range(15):
        before = corrected(found, patches)
        with suppress(InputError):
            new = random_correction(rng, before).patches
            patches += new
            layers = bound_up_with(patch["layer"] for patch in new)
            alone = corrected([t for t in found if t["layer"] in layers], [p for p in patches if p["layer"] in layers])
            untouched = [tag for tag in before if tag["layer"] not in layers]
            assert sorted(map(repr, alone + untouched)) == sorted(map(repr, corrected(found, patches)))
    assert patches
