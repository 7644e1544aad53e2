"""What the page says, against what was planted in simulated studies."""

import re
from dataclasses import replace

import numpy as np
import pytest

import veracity as vr
from tests.helpers import simulated
from veracity.simulation.kinds import Kind

PAPERS = ("What the published procedure measures", "The networks", "Removing outliers", "Pruning")
BOTH = {"cv.protocols": ["paper", "strict"]}


@pytest.fixture(scope="module")
def plain(report_on):
    return report_on(simulated(Kind(before=0.3), effect=0.4, observers=10))


@pytest.fixture(scope="module")
def null(report_on):
    changes = {"models": ["fcnn", "linear"], "prune.methods": {"fcnn": ["magnitude"]}}
    # Every trial comes twice, once in each class, so no draw of the noise can look like an effect.
    study = simulated(Kind(label_belongs_to="trial", stimuli_named=False), observers=6, videos=10)
    twice = study[np.tile(np.arange(len(study)), 2)]
    trials = twice.trials.reset_index(drop=True).assign(label=np.repeat(["a", "b"], len(study)))
    return report_on(replace(twice, trials=trials.assign(trial=trials.trial + trials.label)), changes)


@pytest.fixture(scope="module")
def papers(report_on):
    changes = {"models": ["lstm", "lstm_bdr", "fcnn"], "prune.methods": {"fcnn": ["retrain", "angle"]}}
    eager = {"bdr": {"trigger_variance": 10, "every": 10, "halt_variance": 0}, "cv.flip_labels": 0.05}
    return report_on(simulated(effect=0.6, observers=6), BOTH | changes | eager)


def test_a_planted_effect_comes_first_with_its_window_and_figure(plain):
    assert plain.headings == [
        "Verdict: effect",
        "The data",
        "Methods",
        "How well a single trial can be told",
        "The classifiers' methods",
        "The models' settings",
        "References",
    ]
    verdict, effect = plain.section("Verdict"), plain.metrics("effect")
    assert re.search("larger for .?genuine.? than for .?posed", verdict)
    assert "../plots/effect.svg" in verdict
    window = effect["windows"][0]
    assert f"| {window['start_ms']:,.0f} to {window['end_ms']:,.0f} ms | Larger for “genuine” |" in verdict
    assert list(effect)[:7] == ["verdict", "p_value", "windows", "size", "interval", "unit", "confounds"]
    assert "curves" not in effect
    difference = plain.table("effect").set_index("time_ms").difference
    assert difference.loc[:0].abs().max() < 0.05 < 0.2 < difference.iloc[-1]  # late, as it was planted


def test_no_effect_is_claimed_and_nothing_is_pruned_at_chance(null):
    assert null.headings[0] == "Verdict: not shown"
    assert "Over 6 observers, it cannot be told from chance." in null.section("How well")
    assert "was not pruned" in null.section("Pruning")
    assert "|" not in null.section("Pruning")
    assert not [name for name in null.files() if name.startswith("plots/pruning")]


def test_a_confounded_verdict_names_its_cause_and_warns_of_the_classifiers(report_on, plain):
    kind = Kind(label_belongs_to="trial", order="by class", fatigue=0.6, common=0.4)
    report = report_on(simulated(kind, effect=0, observers=12))
    assert report.headings[0] == "Verdict: confounded"
    assert report.row("The order of the trials")[-1].startswith("**")
    assert re.search(r"classifiers may be reading its cause: [^.]*order", report.section("How well"))
    assert "may be reading" not in plain.page


def test_the_p_value_stands_beside_the_score_that_it_tests(plain):
    test = plain.metrics("audit")["permutation"]
    auc, p_value = re.search(r"AUC ([\d.]+), p = ([\d.]+)\*", plain.section("How well")).groups()
    assert float(auc) == pytest.approx(plain.metrics("linear")["strict"]["auc"], abs=6e-4)
    assert float(p_value) == test["p_value"] == 1 / 40
    assert f"is right {plain.metrics('summary')['strict']['linear']:.1%} of the time" in plain.page


def test_a_test_that_could_never_be_significant_says_why(report_on):
    few_videos = report_on(simulated(videos=4, observers=5, effect=0.9))
    assert "this design has too few groups" in few_videos.page


def test_the_papers_sections_and_files_come_only_with_their_protocol_and_models(plain, null, papers):
    assert [heading for heading in papers.headings if heading in PAPERS] == list(PAPERS)
    assert [heading for heading in null.headings if heading in PAPERS] == ["The networks", "Pruning"]
    assert not re.search("paper|LSTM|Rong|Jiang|Tukey|ength alone", plain.page)
    assert "metrics/length_only.json" not in plain.files()
    assert papers.row("Length alone")[0].startswith(f"{papers.metrics('summary')['paper']['length_only']:.1%}")
    assert papers.page.index("| Strict protocol") < papers.page.index("| Paper protocol")
    assert papers.row("LSTM with BDR, strict")[0].startswith("2 of 2, at epoch")


def test_every_figure_also_comes_as_svg_and_csv(papers):
    names = ["accuracy", "audit", "effect", "errors", "learning_curves", "lengths", "pruning"]
    assert sorted(papers.files("plots")) == [f"plots/{name}.{kind}" for name in names for kind in ("csv", "png", "svg")]
    counted = papers.table("lengths").groupby("label").trials.sum()
    assert counted.to_dict() == papers.metrics("data")["classes"]
    assert papers.table("audit").set_index("control").accuracy["paper"] == papers.metrics("audit")["paper"]


@pytest.mark.parametrize("name", ["plain", "papers"])
def test_the_methods_can_be_pasted_and_cite_what_the_references_list(name, request):
    report = request.getfixturevalue(name)
    prose = report.section("Methods") + report.section("The classifiers' methods")
    assert f"pupil-veracity {vr.__version__}" in prose
    assert not re.search(r"[`{}\[\]_\\]|&\w+;|\bauto\b|None|nan| [,.]", prose)
    body, listed = report.page.split("## References")
    cited = set(re.findall(r"([A-Z][\w-]+)(?: and [\w-]+| et al\.)?(?:, | \()(\d{4}|n\.d\.)[;)]", body))
    assert cited == set(re.findall(r"(?m)^- ([\w-]+),.*?\((\d{4}|n\.d\.)\)", listed))


def test_the_methods_give_cleaning_and_scaling_as_each_protocol_resolved_them(report_on, plain, papers):
    recording = papers.section("Methods")
    classifying, published = papers.section("The classifiers' methods").strip().split("\n\n")
    assert "Kret and Sjak-Shie" in recording
    assert "change from baseline (the median of the 200 ms from the onset)" in classifying
    assert "Tukey, 1977" in published
    assert "range 0 to 1" in published
    assert "(or 75% once artefacts were removed), or if it had a gap longer than 1,000 ms" in recording
    assert "from 300 ms before its onset" in plain.section("Methods")
    named = report_on(
        simulated(observers=4), {"clean.method": "tukey", "clean.fence": 3, "normalize.method": "observer"}
    )
    assert "more than 3 interquartile ranges" in named.page
    assert "z-scored" in named.page
    assert "Kret" not in named.page


def test_whatever_is_left_out_is_counted_by_class_and_reason_and_no_observer_is_named(report_on):
    study = simulated(Kind(absent=0, blinks_per_second=0), observers=7, videos=10, length_leak=False)
    trials = study.trials.assign(observer="Quill" + study.trials.observer)
    who, genuine = trials.observer.str[-1].astype(int).to_numpy(), (trials.label == "genuine").to_numpy()
    blind, in_metres = np.repeat((who == 1) & genuine, study.lengths), np.repeat(who == 2, study.lengths)
    channels = {
        eye: np.where(blind, np.nan, values) / np.where(in_metres, 1000, 1) for eye, values in study.channels.items()
    }
    notes = ("exclude: 'QuillS99' matches nothing", "QuillS03.csv: an odd line")
    trials.loc[(who == 7) & genuine, "label"] = "practice"
    study = replace(study, trials=trials, channels=channels, notes=notes, recorded_rate=250.0, simulated=False)
    report = report_on(study.drop(who == 7, "excluded"))

    counts = {name: report.row(name, "The data") for name in ("label", "genuine", "posed", "None of these", "All")}
    assert {name: cells[:3] for name, cells in counts.items()} == {
        "label": ["Left out (excluded)", "Left out (no usable eye)", "Kept"],
        "genuine": ["0", "5", "25"],
        "posed": ["5", "0", "30"],
        "None of these": ["5", "0", ""],
        "All": ["10", "5", "55"],
    }
    assert float(counts["genuine"][3][:-1]) == pytest.approx(100 * 5 / 30, abs=0.5)  # and rare dropouts
    assert "matched nothing: 1." in report.page
    methods = report.section("Methods")
    assert "recorded in both eyes at 250 Hz and resampled to 60 Hz" in methods
    assert "Of 70 trials in the files, we left out 10 by the study's own list." in methods
    assert "55 trials from 6 observers and 10 stimuli" in report.section("The data")
    assert report.metrics("data")["quality"]["strict"]["left_out"]["excluded"] == {"": 5, "posed": 5}
    assert not [name for name, content in report.files().items() if b"Quill" in content or b"imulated data" in content]
    assert b"QuillS02" in report.files("data/report")["data/report/observers.csv"]


@pytest.mark.parametrize("observers", [1, 2])
def test_nothing_measured_on_one_or_two_observers_goes_into_git(report_on, observers):
    study = simulated(effect=0.5, observers=2)
    report = report_on(study[study.trials.observer.isin(["S01", "S02"][:observers])])
    effect, quality = report.metrics("effect"), report.metrics("data")["quality"]["strict"]
    assert [key for key, value in effect.items() if value and re.search("size$|interval|percent|peak", key)] == []
    assert [cell["mean"] for cell in effect["terms"]["label"]["cells"] + effect["design_cells"]] == [None] * 4
    assert report.metrics("summary")["effect"]["label"]["size"] is None
    assert not [name for name in report.files("plots") if "effect" in name]
    assert (quality["all"]["missing"], quality["all"]["samples_repaired"], quality["by_stimulus"]) == (None, None, {})
    assert "Samples missing" not in report.page
    assert report.row("pupil.unit") == ["mm", "Inferred"]
    assert "data/report/whole_effect.png" in report.section("Verdict")
    assert "data/report/whole_effect.png" in report.files("data/report")


@pytest.mark.parametrize("protocols", [["strict"], ["strict", "paper"]])
def test_a_study_too_small_for_the_strict_folds_still_gets_its_verdict(report_on, protocols):
    study = simulated(Kind("trial", stimuli_named=False), effect=0.5, observers=2)
    changes = {"models": ["linear", "lstm", "lstm_bdr"], "cv.protocols": protocols}
    report = report_on(study[study.trials.observer == "S01"], changes)
    assert "Within this study alone" in report.section("Verdict: not shown")
    assert re.search("No classifier is scored under the strict.*has only one observer", report.section("How well"))
    assert list(report.metrics("summary")) == ["data", "effect", *protocols[1:]]
    assert ("The networks" in report.headings) == ("paper" in protocols)


def test_a_score_against_the_observers_other_trials_is_not_passed_off_as_that_of_a_trial_alone(report_on, plain):
    report = report_on(simulated(observers=4), {"models": ["stacked_lda"], "save.model": "stacked_lda"})
    assert "judges a trial alone" in report.section("How well")
    assert "judges a trial alone" not in plain.section("How well")


def test_one_patients_difference_from_the_controls_stays_out_of_git(report_on):
    study = simulated(Kind("observer", stimuli_named=False), observers=6)
    labels = np.where(study.trials.observer == "S01", "patient", "control")
    effect = report_on(replace(study, trials=study.trials.assign(label=labels))).metrics("effect")
    assert [key for key, value in effect.items() if value and re.search("size$|interval|percent|peak", key)] == []


def test_only_figures_with_another_script_are_left_to_the_readers_fonts(report_on):
    study = simulated(observers=4)
    labels = study.trials.label.map({"genuine": "真", "posed": "假"})
    report = report_on(replace(study, trials=study.trials.assign(label=labels)))
    assert "../plots/effect.svg" in report.section("Verdict")
    assert "真" in report.files()["plots/effect.svg"].decode()
    sendable = report.files("data/report")["data/report/report.html"].decode()
    assert re.findall(r"data:image/(\w+)", sendable) == ["svg", "svg", "png"]  # the accuracies name no class


def test_with_unequal_classes_the_balanced_accuracy_is_the_one_to_read(report_on):
    report = report_on(simulated(Kind(turns=(0, 0, 0, 1)), effect=0.4, observers=5))
    balanced = report.metrics("linear")["strict"]["balanced_accuracy"]
    assert re.search(rf"balanced accuracy of {balanced:.1%} .*?, where chance is 50.0%", report.section("How well"))
    assert f">{balanced:.1%}<".encode() in report.files()["plots/accuracy.svg"]


def test_a_class_of_too_few_observers_loses_its_curve_and_the_others_keep_theirs(report_on):
    study = simulated(Kind(label_belongs_to="trial"), observers=6, effect=0.4)
    study = replace(study, trials=study.trials.assign(label=study.trials.label.mask(study.trials.index == 3, "Posed")))
    report = report_on(study, {"models": []})
    assert {"mean genuine", "mean posed"} <= set(report.table("effect"))
    assert not [name for name, content in report.files("plots").items() if "effect" in name and b"Posed" in content]
    assert [bool(report.row(name, "The data")[-1]) for name in ("Posed", "genuine", "posed")] == [False, True, True]
    assert report.row("Posed", "Verdict")[:3] == ["", "1", "1"]
