"""What each stage needs of params.yaml and of the code."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from stages.imports import hash_imports, source_of
from stages.paths import PIPELINE_FILE
from veracity.errors import VeracityError
from veracity.models import MODELS
from veracity.models.registry import build_model, users_call
from veracity.nn.engine import check_device
from veracity.params import Params
from veracity.provenance import hash_files, installed_code
from veracity.saved.fit import model_to_save
from veracity.schema import check_sections

_FITTING = ("seed", "cv", "run.device")
_PREPARING = ("strict", "clean", "exclude", "normalize")
_ASKING = ("seed", "effect", "questions", *_PREPARING)


def plan_stages(params: Params) -> dict[str, dict[str, Any]]:
    """By stage, once every parameter has been checked."""
    _check(params)
    models = params["models"]
    save = params["save"]
    pruned = [name for name in models if params["prune"]["methods"].get(name)]
    controlled = ["lstm"] if "paper" in params["cv"]["protocols"] else []
    saving = ["save"] if save["prune"] == "none" else ["save", "prune"]
    # Cleaning takes its settings together with the classifiers' scaling, whose change should rerun none of it.
    unscaled = params.changed({"normalize": {"method": "auto", "scale": "auto", "baseline_ms": 0}})
    on_cores = unscaled.changed({"run.device": "cpu"})
    stages = {
        "demo": needs("stages.demo", params, ["demo"]),
        "ingest": needs("stages.ingest", params, ["data", "ingest"]),
        "clean": needs("stages.clean", unscaled, [*_PREPARING, "cv.protocols"]),
        "normalize": needs("stages.normalize", params, ["normalize", "cv.protocols"]),
        "reshape": needs("stages.reshape", params, ["cv.protocols"]),
        "effect": needs("stages.effect", unscaled, _ASKING),
        "robustness": needs("stages.robustness", on_cores, [*_ASKING, "robustness", "run.device"]),
        **{f"train_cv@{name}": needs("stages.train_cv", params, _FITTING, [name]) for name in models},
        "prune_sweep": needs(
            "stages.prune_sweep", params.changed({"models": pruned}), [*_FITTING, "prune", "models"], pruned
        ),
        "audit": needs("stages.audit", params, [*_FITTING, "audit"], [params["audit"]["model"], *controlled]),
        "save_model": needs("stages.save_model", params, [*_FITTING, *_PREPARING, *saving], [save["model"]]),
    }
    stages["report"] = {"settings": dict(params), "made_from": _made_from(params)}
    _require_stages(stages)
    return stages


def _check(params: Params) -> None:
    check_sections(params, params)
    models = params["models"]
    if twice := [name for name in models if models.count(name) > 1]:
        raise VeracityError(f"params.yaml: models lists {twice[0]} twice")
    _check_variants(params)
    model_to_save(params)
    if not params["run"]["scheduler"]:
        check_device(params["run"]["device"])


def _check_variants(params: Params) -> None:
    for key, values in params["robustness"]["vary"].items():
        for value in values:
            try:
                check_sections(params.changed({key: value}), [key.partition(".")[0]])
            except VeracityError as error:
                raise VeracityError(f"{error}, as robustness.vary has it") from None


def _require_stages(planned: Iterable[str]) -> None:
    defined = Params.read(PIPELINE_FILE).get("stages", {})
    if absent := [name for name in planned if name.partition("@")[0] not in defined]:
        raise VeracityError(f"dvc.yaml has no stage {absent[0]}, so it is an older release's. Run `veracity upgrade`")


def needs(script: str, params: Params, keys: Sequence[str], models: Sequence[str] = ()) -> dict[str, Any]:
    """The values at the dotted `keys`, and the script's code; and the same for each of the `models` that it fits."""
    settings = Params().changed({key: params.typed(key, Any) for key in keys})
    modules = [script]
    for name in models:
        model = build_model(name, params)
        settings |= {section: params[section] for section in model.sections()}
        modules.append(type(model).__module__)
        if name not in MODELS:
            call = users_call(name, params)
            settings["classifiers"] = settings.get("classifiers", {}) | {name: call}
            modules += _modules_in(call)
    return {"settings": settings, "code": hash_imports(*modules)}


def _modules_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "import" in value:
        path = value["import"].replace(":", ".")
        yield from (path[:dot] for dot, letter in enumerate(path) if letter == ".")
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _modules_in(each)


def _made_from(params: Params) -> dict[str, Any]:
    """The code that `veracity compare` checks the metrics against."""
    names = [name for name in (*params["models"], params["audit"]["model"]) if name not in MODELS]
    modules = hash_imports(*(module for name in names for module in _modules_in(users_call(name, params))))
    own = [path for module in modules if (path := source_of(module)) and not path.is_absolute()]
    return {
        "library": hash_files(installed_code()),
        "classifiers": {path.as_posix(): hash_files({"": path.read_bytes()}) for path in own},
    }
