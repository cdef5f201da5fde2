"""The whole analysis with the shipped models, on synthesised concerts whose answers are known."""

import json
from itertools import groupby, pairwise

import numpy as np
import pytest

import earmark
from earmark import pipeline
from earmark.demo import EPISODE, THEME, applause, demo_concert, in_hall, play
from earmark.vocabulary import AUDIO_LAYERS, GROUP_OF, LABELS, OVERLAPPING_LAYERS
from tests.sounds import noise, silence, tone, write


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def run(sound, name="a.wav", codec="pcm_f32le", **options):
        path = write(tmp_path_factory.mktemp("sound") / name, sound, codec, rate=48000)
        analysis = pipeline.run(path, **options)
        check_is_well_formed(analysis.result)
        return analysis

    return run


@pytest.fixture(scope="module")
def demo(run):
    return run(demo_concert())


def hall(*parts):
    return in_hall(np.concatenate(parts), np.random.default_rng(0))


def clapping(seconds):
    return applause(seconds, np.random.default_rng(1))


def spans_of(analysis, layer, label=None):
    tags = analysis.result["tags"]
    return [(t["start"], t["end"]) for t in tags if t["layer"] == layer and label in (None, t["label"])]


def labels_of(analysis, layer):
    return [tag["label"] for tag in analysis.result["tags"] if tag["layer"] == layer]


def form_of(analysis):
    """Where each letter begins. The demo's themes are played twice over, which may or may not count as A A."""
    sections = (tag for tag in analysis.result["tags"] if tag["layer"] == "section")
    return [(letter, next(tags)["start"]) for letter, tags in groupby(sections, lambda tag: tag["label"])]


def longest_label(analysis, layer):
    return max(LABELS[layer], key=lambda label: sum(end - start for start, end in spans_of(analysis, layer, label)))


def near(*spans, seconds=1.0):
    return [pytest.approx(span, abs=seconds) for span in spans]


def check_is_well_formed(result):
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    tags, segments = result["tags"], result["segments"]
    assert [0] + [s["end"] for s in segments] == [s["start"] for s in segments] + [result["duration"]]

    def is_inside(tag, layer, label=None):
        others = (t for t in tags if t["layer"] == layer and label in (None, t["label"]))
        return any(t["start"] <= tag["start"] and tag["end"] <= t["end"] for t in others)

    for tag in tags:
        assert 0 <= tag["start"] < tag["end"] <= result["duration"]
        assert 0 <= tag["confidence"] <= 1
        assert tag["label"] in LABELS[tag["layer"]] or not LABELS[tag["layer"]]
        if tag["layer"] in ("instrument_group", "instrument", "scoring", "dynamics"):
            assert is_inside(tag, "activity", "music") or not any(t["layer"] == "activity" for t in tags)
        if tag["layer"] == "instrument" and tag["label"] in GROUP_OF:
            assert is_inside(tag, "instrument_group", GROUP_OF[tag["label"]])
        if tag["layer"] == "voice":
            assert is_inside(tag, "activity", "singing")
    for layer in set(LABELS) - OVERLAPPING_LAYERS:
        assert all(a["end"] <= b["start"] for a, b in pairwise(t for t in tags if t["layer"] == layer))


def test_the_demo_concert_is_mapped_as_it_was_built(demo):
    assert demo.result["duration"] == 63
    assert spans_of(demo, "activity", "music") == spans_of(demo, "piece") == near((3, 51))
    assert spans_of(demo, "activity", "applause") == near((52, 60))
    assert spans_of(demo, "activity", "silence")[0] == pytest.approx((0, 3), abs=0.5)
    assert not {"speech", "singing"} & set(labels_of(demo, "activity"))
    assert longest_label(demo, "instrument_group") in ("keyboard", "guitar")
    assert longest_label(demo, "scoring") == "solo"
    assert longest_label(demo, "key") == "C major"
    assert form_of(demo) == list(zip("ABA", near(3, 19, 35), strict=True))


def test_phrases_tile_the_piece_and_nest_in_sections(demo):
    phrases = spans_of(demo, "phrase")
    assert all(a[1] == b[0] for a, b in pairwise(phrases))
    assert [(phrases[0][0], phrases[-1][1])] == spans_of(demo, "piece")
    assert {start for start, _ in spans_of(demo, "section")} <= {start for start, _ in phrases}
    assert labels_of(demo, "phrase") == [str(number + 1) for number in range(len(phrases))]


def test_the_same_file_gives_the_same_result_on_one_core_or_two(tmp_path):
    path = write(tmp_path / "a.flac", demo_concert(), "flac")
    assert earmark.analyze(path) == earmark.analyze(str(path)) == pipeline.run(path, one_core=True).result


def test_a_quieter_copy_has_the_same_tags(run, demo):
    quiet = run(demo_concert() / 10)
    for layer in AUDIO_LAYERS:
        assert labels_of(quiet, layer) == labels_of(demo, layer)
        assert spans_of(quiet, layer) == near(*spans_of(demo, layer), seconds=0.25)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.webm", "libopus")])
def test_a_lossy_copy_has_its_events_at_the_same_times(run, demo, name, codec):
    copy = run(demo_concert(), name, codec, layers=["activity"])
    for label in ("music", "applause"):
        assert spans_of(copy, "activity", label)[0][0] == pytest.approx(
            spans_of(demo, "activity", label)[0][0], abs=0.05
        )


def test_digital_silence_is_one_tag(run):
    assert run(silence(30)).result["tags"] == [
        {"layer": "activity", "label": "silence", "start": 0, "end": 30, "confidence": 1}
    ]


@pytest.mark.parametrize("seconds", [0.01, 0.2, 1, 2.5, 7, 20, 20.1, 42, 42.01])
def test_a_clip_of_any_length_gives_a_valid_result(run, seconds):
    sound = play(THEME * 3)[: len(silence(seconds))]
    assert run(sound).result["duration"] == pytest.approx(seconds, abs=0.002)


def test_samples_that_are_not_numbers_do_not_reach_the_result(run):
    sound = demo_concert()
    sound[::50_000] = np.nan
    assert spans_of(run(sound), "piece") == near((3, 51))


def test_applause_and_a_long_pause_part_pieces_but_a_general_pause_and_applause_over_music_do_not(run):
    solo = play(THEME * 2)
    solo[len(silence(12)) : len(silence(17))] += clapping(5)
    parts = [play(THEME), silence(2.5), play(THEME), clapping(6), silence(2), solo, silence(7), play(EPISODE)]
    concert = run(hall(*parts))
    assert spans_of(concert, "piece") == near((0, 34.5), (42.5, 74.5), (81.5, 97.5))
    assert spans_of(concert, "activity", "applause") == near((34.5, 40.5), (54.5, 59.5))


def test_a_pianissimo_is_music_and_is_quiet(run):
    concert = run(hall(play(THEME), play(THEME) / 30, play(THEME)))
    assert spans_of(concert, "piece") == near((0, 48))
    assert labels_of(concert, "dynamics") == ["loud", "quiet", "loud"]


def test_loud_noise_is_neither_applause_nor_silence(run):
    assert labels_of(run(noise(10)), "activity") == []


def test_a_transposed_return_keeps_its_letter(run):
    episode = play(EPISODE, brightness=1.6)
    piece = run(hall(play(THEME), episode, play(THEME, transpose=2)))
    assert form_of(piece) == list(zip("ABA", near(0, 16, 32), strict=True))


@pytest.mark.parametrize(("semitones", "key"), [(0.23, "C major"), (-0.3, "C major"), (3, "Eb major"), (-5, "G major")])
def test_key_follows_transposition_but_not_tuning(run, semitones, key):
    assert longest_label(run(hall(play(THEME, transpose=semitones)), layers=["key"]), "key") == key


def test_a_minor_key_at_baroque_pitch_is_named_as_written_when_the_tuning_is_given(run):
    assert longest_label(run(hall(play(EPISODE, transpose=-1)), layers=["key"], tuning=415), "key") == "A minor"


def test_a_steady_drone_has_no_boundaries(run):
    drone = run(hall(tone(110, 90, 9) / 2 + tone(165, 90, 9) / 2))
    assert len(labels_of(drone, "section")) <= 1
    assert len(labels_of(drone, "phrase")) <= 1


@pytest.mark.parametrize(("bpm", "pace"), [(60, "slow"), (120, "moderate"), (200, "fast")])
def test_tempo_and_pace(run, bpm, pace):
    analysis = run(hall(play(THEME * 2, bar_s=240 / bpm)), layers=["pace"])
    assert np.nanmedian(analysis.tracks.curves["tempo"]) == pytest.approx(bpm, rel=0.03)
    assert labels_of(analysis, "pace") == [pace]


def test_only_the_layers_asked_for_are_returned_and_they_do_not_change(run, demo):
    some = run(demo_concert(), layers=["Key", " piece"])
    assert some.result["tags"] == [tag for tag in demo.result["tags"] if tag["layer"] in ("key", "piece")]
    with pytest.raises(earmark.InputError, match=r"Unknown layer mood\. The layers are activity"):
        run(silence(1), layers=["mood"])


def test_a_return_is_nearer_in_the_embedding_than_other_music_or_applause(demo):
    theme, episode, again, claps = (demo.tracks.embedding(a, b) for a, b in ((4, 18), (20, 34), (36, 50), (53, 59)))
    assert theme @ again > theme @ episode > theme @ claps


def test_the_callers_arithmetic_is_left_alone(demo):
    """onnxruntime can switch the calling thread to flushing tiny numbers to zero."""
    assert np.float32(2e-38) / np.float32(4) > 0
