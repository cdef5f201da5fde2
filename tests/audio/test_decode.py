import gc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from earmark import InputError
from earmark.audio.decode import SAMPLE_RATE_HZ, Decoder, checked_duration, load
from earmark.audio.features import extract
from earmark.demo import RATE_HZ
from tests.sounds import add_picture, noise, silence, tone, write

BEEP_AT_S = 3.0
BEEP = np.concatenate([silence(BEEP_AT_S), tone(440, 1), silence(1)])
FORMATS = {
    "u8.wav": {"codec": "pcm_u8", "rate": 8000},
    "s16.wav": {"rate": 44100, "layout": "stereo"},
    "s24.wav": {"codec": "pcm_s24le", "rate": 192000, "layout": "stereo"},
    "s32.wav": {"codec": "pcm_s32le", "rate": 96000},
    "float.wav": {"codec": "pcm_f32le", "rate": 48000, "layout": "5.1"},
    "double.wav": {"codec": "pcm_f64le", "rate": 11025, "layout": "7.1"},
    "rf64.wav": {"options": {"rf64": "always"}},
    "a.flac": {"codec": "flac", "rate": 88200, "layout": "stereo"},
    "a.aiff": {"codec": "pcm_s16be"},
    "a.mp3": {"codec": "libmp3lame", "rate": 44100, "layout": "stereo"},
    "headerless.mp3": {"codec": "libmp3lame", "rate": 44100, "options": {"write_xing": "0"}},
    "a.m4a": {"codec": "aac", "rate": 44100, "layout": "stereo"},
    "surround.m4a": {"codec": "aac", "rate": 48000, "layout": "7.1"},
    "lossless.m4a": {"codec": "alac", "rate": 44100},
    "a.aac": {"codec": "aac", "rate": 44100},
    "a.opus": {"codec": "libopus", "rate": 48000},
    "a.ogg": {"codec": "flac", "rate": 44100},
    "browser.webm": {"codec": "libopus", "rate": 48000, "options": {"live": "1"}},
    "video.mp4": {"codec": "aac", "rate": 48000, "video": True},
    "video.mov": {"codec": "pcm_s16le", "rate": 48000, "video": True},
}


def decoded(path):
    decoder = Decoder(path)
    return np.concatenate(list(decoder)), decoder


@pytest.mark.parametrize("name", FORMATS)
def test_an_event_has_the_same_time_and_level_in_every_format(tmp_path, name):
    path = write(tmp_path / name, BEEP, **FORMATS[name]).rename(tmp_path / "no extension: ü")
    sound, decoder = decoded(path)
    assert np.argmax(np.abs(sound) > 0.05) / SAMPLE_RATE_HZ == pytest.approx(BEEP_AT_S, abs=0.03)
    assert np.percentile(np.abs(sound), 99) == pytest.approx(0.2, rel=0.2)
    assert decoder.duration == pytest.approx(5, abs=0.07)
    assert len(sound) / SAMPLE_RATE_HZ == pytest.approx(decoder.duration, abs=0.001)
    assert decoder.warnings == []


def test_ogg_vorbis_keeps_an_events_time(tmp_path):
    soundfile.write(tmp_path / "a.ogg", BEEP, RATE_HZ)  # PyAV has no good Vorbis encoder
    assert np.argmax(np.abs(load(tmp_path / "a.ogg")) > 0.05) / SAMPLE_RATE_HZ == pytest.approx(BEEP_AT_S, abs=0.01)


def test_time_has_not_drifted_two_hours_in(tmp_path):
    rate = 11_025  # no whole ratio to Earmark's own
    with soundfile.SoundFile(tmp_path / "a.flac", "w", rate, 1) as file:
        for _ in range(120):
            file.write(np.zeros(60 * rate, np.int16))
        file.write(np.full(rate, 0.5))
    quiet = sum(np.count_nonzero(block < 0.25) for block in Decoder(tmp_path / "a.flac"))
    assert quiet / SAMPLE_RATE_HZ == pytest.approx(7200, abs=0.002)


@pytest.mark.parametrize("right", [-1.0, -0.7, 0.0])
def test_inverted_and_one_sided_stereo_keep_their_sound(tmp_path, right):
    sound = load(write(tmp_path / "a.wav", np.stack([BEEP, right * BEEP], axis=1), layout="stereo"))
    assert np.abs(sound).max() == pytest.approx(0.1 * (1 - right), rel=0.1)


def test_rate_and_layout_may_change_in_the_middle(tmp_path):
    parts = [
        write(tmp_path / "a.aac", BEEP, "aac", rate=44100, layout="stereo"),
        write(tmp_path / "b.aac", BEEP, "aac", rate=32000),
    ]
    (tmp_path / "joined.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    sound, decoder = decoded(tmp_path / "joined.aac")
    assert decoder.duration == pytest.approx(10.1, abs=0.1)
    assert np.argmax(np.abs(sound[5 * SAMPLE_RATE_HZ :]) > 0.05) / SAMPLE_RATE_HZ == pytest.approx(3.08, abs=0.05)


@pytest.mark.parametrize("name", ["s16.wav", "rf64.wav", "a.flac", "a.aiff", "a.mp3", "a.opus"])
def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, name):
    path = write(tmp_path / name, noise(10), **FORMATS[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    _, decoder = decoded(path)
    assert 4.9 < decoder.duration < 6.3
    assert "truncated" in decoder.warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Programme notes\n" * 200, "text"),
        ("Dvořák: notes\r\n".encode() * 3, "text"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\nreal.wav\n#EXT-X-ENDLIST\n", "playlist"),
        (b"ffconcat version 1.0\nfile real.wav\n", "playlist"),
        (b"%PDF-1.7\n\x00\x01" + bytes(2000), "not audio"),
    ],
)
@pytest.mark.parametrize("name", ["upload", "a.mp3", "a.wav", "a.flac", "a.m3u8"])
def test_what_is_not_audio_is_refused_with_its_cause(tmp_path, name, content, cause):
    write(tmp_path / "real.wav", BEEP)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        extract(tmp_path / name)


def test_a_video_without_sound_is_refused(tmp_path):
    with av.open(str(tmp_path / "mute.mp4"), "w") as file:
        add_picture(file)
    with pytest.raises(InputError, match="without an audio track"):
        extract(tmp_path / "mute.mp4")


def test_a_header_without_samples_is_refused(tmp_path):
    path = write(tmp_path / "a.wav", BEEP)
    path.write_bytes(path.read_bytes()[: path.read_bytes().index(b"data") + 8])
    with pytest.raises(InputError, match="no audio"):
        extract(path)


@pytest.mark.parametrize("name", ["a.flac", "headerless.mp3", "browser.webm"])
def test_an_overlong_recording_is_refused_before_it_is_decoded(tmp_path, name):
    path = write(tmp_path / name, BEEP, **FORMATS[name])
    assert checked_duration(path, 6) == pytest.approx(5, abs=0.1)
    with pytest.raises(InputError, match="longer than the limit of 4 seconds"):
        checked_duration(path, 4)


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    sound = BEEP.copy()
    sound[[10, 70_000, 71_000, 72_000]] = np.nan, np.inf, -np.inf, 1e30
    assert np.abs(load(write(tmp_path / "a.wav", sound, "pcm_f32le"))).max() < 0.35


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="counts Linux's threads")
def test_threads_do_not_pile_up_while_decoding(tmp_path):
    path = write(tmp_path / "a.wav", noise(60))
    gc.disable()
    try:
        counts = [len(list(Path("/proc/self/task").iterdir())) for _ in Decoder(path)]
    finally:
        gc.enable()
    assert len(counts) > 10 and max(counts) <= counts[0]
