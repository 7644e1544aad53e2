"""EyeLink files: made-up ones with planted values, and real ones against their lines, MNE and eyelinkio."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from veracity.errors import VeracityError
from veracity.io.eyelink import area_of_diameter, read_eyelink

REAL = [f"{eyes}{kind}" for eyes in ("mono", "bino") for kind in (250, 500, 1000, "Remote250", "Remote500")]
REAL += ["mono2000", "memory"]


def block(start, samples, eyes="LEFT", rate=1000, rest="\t..."):
    """A recording. Each sample is x, y and pupil for each eye, with None for what was lost."""
    lines = [f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS", "PUPIL\tAREA", f"SAMPLES\tGAZE\t{eyes}\tRATE\t{rate:7.2f}"]
    for row, values in enumerate(samples):
        fields = "\t".join("   ." if value is None else f"{value:7.1f}" for value in values)
        lines.append(f"{start + row * 1000 // rate}\t{fields}{rest}")
    return [*lines, f"END\t{start + len(samples) * 1000 // rate} \tSAMPLES\tEVENTS"]


def read(folder, lines, end="\n", encoding="utf-8"):
    (folder / "s.asc").write_bytes(end.join(lines).encode(encoding))
    return read_eyelink(folder / "s.asc", encoding)


@given(
    st.lists(st.tuples(*[st.integers(-9999, 99999)] * 2, st.integers(0, 99999)), min_size=1, max_size=30),
    st.sampled_from([250, 500, 1000, 2000]),
    st.sampled_from(["", "\t...", "\t  127.0\t...", "\t... \t 4717.0\t 2908.0\t  611.2 ............."]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_was_written_is_read(tmp_path_factory, tenths, rate, rest, end):
    samples = np.array(tenths) / 10
    recording = read(tmp_path_factory.mktemp("asc"), block(5000, samples, "RIGHT", rate, rest), end)
    samples[samples[:, 2] == 0] = np.nan
    assert_array_equal([recording.channels[name] for name in ("x", "y", "right")], samples.T)
    assert_allclose(recording.time, 5 + np.arange(len(samples)) / rate)
    assert recording.notes == []


def test_the_eye_may_change_and_pauses_stay_on_the_clock(tmp_path):
    both = [(10, 20, 700, 30, 40, 800), (None, None, 0, 30, 40, 801)]
    recording = read(tmp_path, block(1000, [(1, 2, 500)]) + block(9000, both, "LEFT\tRIGHT"))
    assert recording.time.tolist() == [1, 9, 9.001]
    assert_array_equal(recording.channels["left"], [500, 700, np.nan])
    assert_array_equal(recording.channels["right"], [np.nan, 800, 801])
    assert_array_equal(recording.channels["x"], [1, 20, 30])
    assert recording.messages["text"].tolist() == ["recording.begin", "recording.end"] * 2
    assert {eye: rows.tolist() for eye, rows in recording.untracked.items()} == {"right": [True, False, False]}


def test_the_file_states_its_measure_and_its_model(tmp_path):
    facts = read(tmp_path, ["** EYELINK II CL v4.594 Jul  6 2012", *block(1000, [(1, 2, 500)])]).facts
    assert facts == {"pupil.measure": "area", "pupil.unit": "arbitrary", "tracker": "EyeLink 1000"}


def test_a_file_with_both_measures_is_brought_to_diameters(tmp_path):
    diameters = [line.replace("AREA", "DIAMETER") for line in block(2000, [(1, 2, 5120)])]
    recording = read(tmp_path, [*block(1000, [(1, 2, 1256.6)]), *diameters, *block(3000, [(1, 2, 314.2)])])
    assert_allclose(recording.channels["left"], [5120, 5120, 2560], rtol=1e-4)  # circles with radii of 20, 20 and 10
    assert recording.facts["pupil.measure"] == "diameter"
    assert area_of_diameter(np.array([5120])) == pytest.approx(400 * np.pi)


def test_a_blink_is_missing_in_its_eye_only(tmp_path):
    lines = block(1000, [(1, 2, 500, 3, 4, 600)] * 5, "LEFT\tRIGHT")
    channels = read(tmp_path, [*lines, "EBLINK R 1001\t1003\t3"]).channels
    assert_array_equal(channels["right"], [600, np.nan, np.nan, np.nan, 600])
    assert_array_equal(channels["left"], [500] * 5)


def test_a_message_is_moved_by_its_offset_and_a_bare_number_is_its_text(tmp_path):
    sent = ["MSG\t900 -14 shown", "MSG\t905 5 pressed 2", "MSG\t910 12", "MSG 911 var wort Bär", "MSG\t912"]
    messages = read(tmp_path, [*sent, *block(1000, [(1, 2, 3)])], encoding="cp1252").messages
    assert messages["text"][:5].tolist() == ["pressed 2", "12", "var wort Bär", "", "shown"]
    assert_allclose(messages["time"][:5], [0.9, 0.91, 0.911, 0.912, 0.914])


@pytest.mark.parametrize("odd", ["1003\t    1.0\t    2.0\t  5", "3 apples", "1003\tx\ty\tz\t...", "1003\t1.0"])
def test_an_odd_or_cut_line_is_skipped_and_noted(tmp_path, odd):
    recording = read(tmp_path, [*block(1000, [(1, 2, 500), (None, None, 0), (1, 2, 502)])[:-1], odd])
    assert_array_equal(recording.channels["left"], [500, np.nan, 502])
    assert "odd or cut sample lines (1)" in recording.notes[0]
    assert "may be cut or damaged" in recording.notes[1]


def test_spaces_may_stand_for_tabs(tmp_path):
    lines = [line.expandtabs() for line in block(1000, [(1, 2, 500), (1, 2, 501)])]
    assert read(tmp_path, lines).channels["left"].tolist() == [500, 501]


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ([], "no START line"),
        (["time,pupil", "1,2"], "no START line"),
        (block(1000, []), "no samples"),
        (block(1000, [(1, 2, 3)] * 9, "LEFT\tRIGHT", rest=""), "9 of 9 sample lines"),
        (block(2000, [(1, 2, 3)]) + block(1000, [(1, 2, 3)]), "backwards after 2000"),
    ],
)
def test_what_is_not_a_recording_is_refused(tmp_path, lines, complaint):
    with pytest.raises(VeracityError, match=f"s.asc: .*{complaint}"):
        read(tmp_path, lines)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.asc.gz", gzip.compress(b"START 1 LEFT\n" * 99)[:-9], "cannot be unpacked"),
        ("a.edf", b"0       X X X X", "European Data Format"),
        ("a.EDF", b"SR_RESEARCH_1000FILE\nDATE:", "cut short"),
        ("a.edf", b"SR_RESEARCH_1000FILE\nENDP:\n", "pip install eyelinkio"),
    ],
)
def test_a_file_that_cannot_be_opened_says_why(tmp_path, monkeypatch, name, content, complaint):
    monkeypatch.setitem(sys.modules, "eyelinkio.edf._edf2py", None)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(VeracityError, match=complaint):
        read_eyelink(tmp_path / name)


@pytest.mark.parametrize("name", ["s1_{}.asc", "{}/s1.asc"])
def test_a_recording_that_was_converted_in_two_halves_is_joined(tmp_path, name):
    lines = [*block(1000, [(1, 2, 500)] * 3, "RIGHT"), "MSG\t1001 shown", "EBLINK R 1002\t1002\t1"]
    samples, events = (tmp_path / name.format(half) for half in ("samples", "events"))
    for path in (samples, events):
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines if line[0].isdigit() == (path == samples)))
    recording = read_eyelink(samples)
    assert_array_equal(recording.channels["right"], [500, 500, np.nan])
    assert recording.messages["text"].tolist() == ["recording.begin", "shown", "recording.end"]
    events.write_text("START\t9000 \tRIGHT\tEVENTS\n")
    with pytest.raises(VeracityError, match="not from the time of the samples"):
        read_eyelink(samples)


@pytest.mark.parametrize("name", REAL)
def test_every_line_of_a_real_file_that_starts_with_a_digit_is_a_sample(real_studies, name):
    path = real_studies / "exports" / "eyelink-asc" / f"{name}.asc.gz"
    rows = [line.split() for line in gzip.decompress(path.read_bytes()).splitlines() if line[:1].isdigit()]
    recording = read_eyelink(path)
    assert_array_equal(np.floor(recording.time * 1000 + 1e-3), [int(row[0]) for row in rows])
    assert (np.diff(recording.time) > 0).all()
    eyes = [eye for eye in ("left", "right") if eye in recording.channels]
    assert len(eyes) == (2 if "bino" in name else 1)
    for column, eye in zip((3, 6), eyes, strict=False):
        seen = ~np.isnan(recording.channels[eye])
        assert seen.mean() > 0.99
        assert_array_equal(recording.channels[eye][seen], np.array([float(row[column]) for row in rows])[seen])
    assert (recording.messages["text"] == "recording.begin").sum() == (1 if name == "memory" else 4)
    assert recording.notes == []


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("name", ["mono500", "bino1000", "monoRemote250"])
def test_mne_reads_the_same_values(real_studies, tmp_path, name):
    mne = pytest.importorskip("mne")
    path = tmp_path / "s.asc"
    path.write_bytes(gzip.decompress((real_studies / "exports" / "eyelink-asc" / f"{name}.asc.gz").read_bytes()))
    theirs, ours = mne.io.read_raw_eyelink(path, verbose="error"), read_eyelink(path)
    for channel, pattern in {"left": "pupil_left", "right": "pupil_right", "x": "xpos_", "y": "ypos_"}.items():
        if names := [name for name in theirs.ch_names if name.startswith(pattern)]:
            values = theirs.get_data(names).mean(axis=0)
            assert_allclose(ours.channels[channel], values[~np.isnan(values)])  # MNE pads the pauses
    assert theirs.info["sfreq"] == round(1 / np.median(np.diff(ours.time)))


@pytest.fixture
def bundled():
    """The recordings that come with eyelinkio."""
    return Path(pytest.importorskip("eyelinkio").__file__).parent / "tests" / "data"


def test_edf_agrees_with_eyelinkio_but_keeps_the_pause_and_prints_nothing(bundled, capfd):
    import eyelinkio

    ours = read_eyelink(bundled / "test_raw.edf")
    assert capfd.readouterr().out == ""
    theirs = eyelinkio.read_edf(bundled / "test_raw.edf")
    seen = ~np.isnan(ours.channels["left"])
    assert seen.mean() > 0.98
    assert_array_equal([ours.channels[name][seen] for name in ("x", "y", "left")], theirs["samples"][:, seen])
    # Each message that was sent while recording falls on the same sample.
    logged = theirs["discrete"]["messages"]
    onsets = logged["stime"][np.char.startswith(logged["msg"], b"SYNCTIME")]
    times = ours.messages["time"][ours.messages["text"].str.startswith("SYNCTIME")]
    assert len(onsets) > 1
    assert_array_equal(np.searchsorted(ours.time, times), np.round(onsets / np.median(np.diff(ours.time))))
    assert (np.diff(ours.time) > 1).sum() == 1


def test_an_edf_has_its_measure_and_the_values_of_its_input_port(bundled):
    import eyelinkio

    ours = read_eyelink(bundled / "test_raw.edf")
    theirs = eyelinkio.read_edf(bundled / "test_raw.edf")
    assert theirs["info"]["ps_units"] == f"PUPIL_{ours.facts['pupil.measure'].upper()}"
    inputs = ours.messages["text"][ours.messages["text"].str.startswith("INPUT")]
    assert set(inputs) == {f"INPUT {code:.0f}" for code in theirs["discrete"]["inputs"]["input"]} != set()


def test_a_cut_edf_is_refused(bundled, tmp_path):
    (tmp_path / "é.edf").write_bytes((bundled / "test_raw.edf").read_bytes()[:500_000])
    with pytest.raises(VeracityError, match="cut short"):
        read_eyelink(tmp_path / "é.edf")


def test_a_converter_may_write_decimal_commas(tmp_path):
    samples = ["100\t  1,5\t  2,5\t 900,5\t...", "101\t   .\t   .\t   0,0\t...", "102\t  1,5\t  2,5\t 901,0\t..."]
    recording = read(tmp_path, ["START\t100 \tLEFT\tSAMPLES\tEVENTS", *samples, "END\t103"])
    assert_array_equal(recording.channels["left"], [900.5, np.nan, 901])
