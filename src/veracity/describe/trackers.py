"""How each tracker's software names the columns of its tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from veracity.io.vendors import BEGAZE_NO_BLINK, VARJO_TRACKED


@dataclass(frozen=True)
class Tracker:
    """Each of `columns` is a regular expression, or several in order of preference, with spaces between.

    It is matched with the whole of a header in lower case, less its spaces and any unit or date in brackets.
    A table is the tracker's if it has the `time`, a pupil and, where those are not telling, the `sign`.
    """

    name: str
    columns: Mapping[str, str]
    make: str | None = None  # for `tracker`; software such as iMotions serves many
    valid: Sequence[str] = ()  # the flags' values for a good sample, if they are not the usual
    eyes: Mapping[str, str] = field(default_factory=dict)  # the values of the eye's column
    files: Sequence[str] = ()  # how the software names files, up to the suffix
    blinks: Mapping[str, str] = field(default_factory=dict)  # a file that may lie beside the samples
    not_samples: Sequence[str] = ()  # patterns for the names of other files that have the same columns
    not_trials: Sequence[str] = ()  # patterns for what the software shows of its own accord

    def find(self, role: str, names: Sequence[str]) -> list[str]:
        """The headers that could play the role, the likeliest first."""
        patterns = self.columns.get(role, _USUAL.get(role, "")).split()
        return [name for pattern in patterns for name in names if re.fullmatch(pattern, _bare(name))]

    def has_pupil(self, names: Sequence[str]) -> bool:
        return any(self.find(role, names) for role in PUPILS)


def _eyes(role: str, template: str, left: str = "left", right: str = "right") -> dict[str, str]:
    return {f"left{role}": template.replace("@", left), f"right{role}": template.replace("@", right)}


def _gaze(template: str, x: str = "x", y: str = "y") -> dict[str, str]:
    return {"x": template.replace("@", x), "y": template.replace("@", y)}


# What experimenters call the columns that they add themselves.
_USUAL = {
    "observer": r"(observer|participant|subject|subj|sub|respondent)[_.]?(id|nr|no|num|number|name)? pid",
    "sign": ".*",
    "trial": r"trial[_.]?(id|nr|no|num|number|index|name)?",
    "stimulus": r"stim(ulus|uli)?[_.]?(id|name)? video item",
    "label": r"label condition trial[_.]?type",
    "block": r"block[_.]?(id|nr|no|num|number)?",
    "order": r"(trial|presentation)[_.]?order",  # a plain `order` is as often a counterbalanced group
}
_TIME = r"time[_.]?(stamp)?[_.]?(s|ms|us|ns)? ms t .*timestamp.* time.* (?!start|end|re).*time (t_)?(ms|sec(ond)?s?)"
_MESSAGE = "messages? msg events? markers? triggers?"
# Tobii Pro Lab's metrics, Data Viewer's reports, and their like. No sample has such a value.
_SUMMARY = re.compile(
    r"^(toi|(start|duration)_?of_?interval|current_(fix|sac)_.*|(fixation|saccade)_?count|ia_dwell_time)$"
    r"|^(number|(total|average)_?duration)_?of_?(whole|fix|sacc|visit|glance)|^time_?to_?first"
)
_PUPIL = r"(?=.*(pupil|diam|psize))(?!.*(valid|pos|conf|cent|time|type|base|[-_.](id|[xyz])$))"
_SIZE = r"pupils?[-_.]?(size|diam|diameter|dilation|area)?"


def _sided(side: str) -> str:
    letter = side[0]
    forms = rf".*{side}.*|(.*[-_.])?{letter}([-_.].*)?|{letter}(pupil|psize).*|{_SIZE}{letter}(mm)?"
    return rf"{_PUPIL}({forms}) {letter} {side} {letter}_p p[sa]{letter}"


TOBII_VALID = ("0", "1")  # its codes run from 0, sure, to 4, lost
PUPILS = ("left", "right", "pupil", "only")  # `pupil` goes with `eye`; `only` is a pupil of no named side

TRACKERS = (
    Tracker(
        "EyeLink Data Viewer",
        {"observer": "recording_session_label data_file", "trial": "trial_index trial_label", "time": "timestamp"}
        | _eyes("", "@_pupil_size")
        | _eyes("_valid", "@_in_blink")
        | _gaze("average_gaze_@ (left|right)_gaze_@")
        | {"message": "sample_message"},
        make="EyeLink",
        valid=("0",),
    ),
    Tracker(
        "Tobii Pro Lab",
        {"observer": "participantname recordingname", "time": "recordingtimestamp eyetrackertimestamp"}
        | {"session": "recordingname"}
        | dict.fromkeys(("trial", "stimulus"), "presentedstimulusname presentedmedianame")
        | _eyes("", "pupildiameter@")
        | _eyes("_valid", "validity@")
        | _gaze("gazepoint@")
        | {"message": "event eventvalue"},
        make="Tobii",
        not_trials=("Eyetracker Calibration*",),
    ),
    Tracker(
        "Tobii Studio",
        {"observer": "participantname", "time": "recordingtimestamp timestamp", "session": "recordingname"}
        | {
            "message": "studioevent studioeventdata externalevent externaleventvalue",
            "sign": "recordingtimestamp stimuliname",
        }
        | dict.fromkeys(("trial", "stimulus"), "medianame stimuliname")
        | _eyes("", "pupil@")
        | _eyes("_valid", "validity@")
        | _gaze("gazepoint@"),
        make="Tobii",
        valid=TOBII_VALID,
    ),
    Tracker(
        "Tobii Pro SDK",
        {"time": "device_time_stamp system_time_stamp", "message": "message msg event"}
        | _eyes("", "@_pupil_diameter")
        | _eyes("_valid", "@_pupil_valid(ity)?"),
        make="Tobii",
    ),
    Tracker(
        "E-Prime",
        {"time": "tettime rttime", "stimulus": "video item"}  # its `Stimulus` is the object on the screen
        | _eyes("", "diameterpupil@eye")
        | _eyes("_valid", "validity@eye")
        | _gaze("@gazepos(left|right)eye"),
        make="Tobii",
        valid=TOBII_VALID,
    ),
    Tracker(
        "E-Prime Extensions for Tobii Pro",
        {"time": "rttime rttimemicro", "message": "currentobject"}
        | _eyes("", "pupildiameter@eye")
        | _eyes("_valid", "pupilvalidity@eye")
        | _gaze("gazepointpositiondisplay@(left|right)eye"),
        make="Tobii",
    ),
    Tracker(
        "iMotions",
        {"time": "timestamp"}
        | dict.fromkeys(("trial", "stimulus"), "sourcestimuliname sceneactive")
        | _eyes("", "et_pupil@")
        | _gaze("gaze@ et_gaze(left|right)@"),
        files=("???_{observer}",),
    ),
    Tracker(
        "iMotions 7",
        # A sample is repeated on other sensors' rows, where only TimeSignal shows that it is the same.
        {"observer": "name", "time": "timesignal timestamp", "sign": "eventsource", "message": "slidetype"}
        | dict.fromkeys(("trial", "stimulus"), "stimulusname")
        | _eyes("", "pupil@")
        | _gaze("gaze@"),
    ),
    Tracker(
        "Gazepoint",
        {"time": "time", "message": "user"}
        | dict.fromkeys(("trial", "stimulus"), "media_name")
        | _eyes("", "@pmm @pd", "l", "r")
        | _eyes("_valid", "@pmmv @pv", "l", "r")
        | _gaze("bpog@"),
        make="Gazepoint",
        files=("{observer}_all_gaze",),
        not_samples=("*_fixations.*",),
    ),
    Tracker(
        "SMI",
        {"time": "time", "stimulus": ""}
        | _eyes("", "@pupildiameter @mappeddiameter @dia @diax", "l", "r")
        | _gaze("[lrb]por@"),
        make="SMI",
        files=("{observer} Samples",),
    ),
    Tracker(
        "SMI BeGaze",
        {"time": "recordingtime", "message": "annotationname"}
        | _eyes("", "pupildiameter@")
        | _eyes("_valid", "category@ categorybinocular")  # a size is given during a blink too
        | _gaze("pointofregard(left|right)@"),
        make="SMI",
        valid=(BEGAZE_NO_BLINK,),
    ),
    Tracker(
        "Pupil Core",
        {"time": "pupil_timestamp", "eye": "eye_id", "pupil": "diameter_3d diameter"}
        | {"confidence": "confidence", "model": "model_id"},
        make="Pupil Core",
        eyes={"left": "1", "right": "0"},
    ),
    Tracker(
        "Neon",
        {"time": "timestamp", "sign": "recordingid sectionid eyeballcenter.*"} | _eyes("", "pupildiameter@"),
        make="Pupil Labs Neon",
        blinks={"file": "blinks.csv", "start": "start timestamp [ns]", "end": "end timestamp [ns]"},
    ),
    Tracker(
        "Varjo Base",
        {"time": "raw_timestamp relative_to_.*_timestamp", "sign": "(left|right)_status"}
        | _eyes("", "@_pupil_diameter_in_mm @_pupil_size")
        | _eyes("_valid", "@_status")
        | _gaze("gaze_forward_@"),
        make="Varjo",
        valid=(VARJO_TRACKED,),
    ),
    Tracker(
        "Varjo's Unity plugin",
        {"time": "capturetime", "sign": "(left|right)eyestatus"}
        | _eyes("", "@pupildiameterinmm @eyepupilsize")
        | _eyes("_valid", "@eyestatus"),
        make="Varjo",
    ),
    Tracker(
        "PsychoPy's ioHub",
        {"time": "time", "eye": "eye", "only": "pupil_measure1"}
        | _eyes("", "@_pupil_measure1")
        | _gaze("((left|right)_)?gaze_@"),
        eyes={"left": "21", "right": "22"},
    ),
    Tracker(
        "Vive's SRanipal",  # a lost pupil is -1, so its flags, which are bits, are not needed
        {"time": _TIME, "sign": "eye_valid_[lr]", "message": _MESSAGE}
        | _eyes("", "pupil_diameter_@", "l", "r")
        | _gaze("gaze_direct_[clr][.]@"),
        make="HTC Vive",
    ),
)

# What any other table is taken for.
ANY_TRACKER = Tracker(
    "a table of samples",
    {
        "observer": f"{_USUAL['observer']} id user(id)? recording_session_label",
        "label": f"{_USUAL['label']} kind type class",
        "time": _TIME,
        "counter": r"(sample|frame|bin)s?[_.]?(id|idx|index|nr|no|num|number)?",
        "left": _sided("left"),
        "right": _sided("right"),
        "only": rf"(eye1_)?{_SIZE} diameter(_3d)? p[sa] {_PUPIL}.*pupil.*",
        "eye": "eye eye_id",
        "message": _MESSAGE,
    }
    | _eyes("_valid", "(?=.*valid)(?=.*pupil).*@.* (?=.*valid)(?!.*(gaze|origin|pos)).*@.*")
    | _gaze("(gaze[_.]?)?@ (eye1_)?@_coordinate"),
)

# The columns of a file of events beside the samples.
EVENTS = Tracker("events", {"time": f"system_time_stamp {_TIME} onset", "message": f"{_MESSAGE} label name text code"})


@cache
def tracker_of(names: tuple[str, ...]) -> Tracker | None:
    """Whose samples a table with these headers holds, if anyone's."""
    for tracker in TRACKERS:
        if tracker.find("time", names) and tracker.find("sign", names) and tracker.has_pupil(names):
            return tracker
    if is_summary(names) or not ANY_TRACKER.has_pupil(names):
        return None
    is_ordered = any(ANY_TRACKER.find(role, names) for role in ("time", "counter", "trial"))
    return ANY_TRACKER if is_ordered else None


def is_summary(names: Sequence[str]) -> bool:
    """Whether the headers are those of metrics, or of a report of fixations or trials."""
    return any(_SUMMARY.search(_bare(name)) for name in names)


@cache
def _bare(name: str) -> str:
    return re.sub(r"\s|[(\[].*", "", name).casefold()
