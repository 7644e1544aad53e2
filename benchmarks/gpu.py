"""Time the stacked fits, from a study that is read to its scores: `python -m benchmarks.gpu`."""

import argparse
import os
import time
from collections.abc import Iterator
from typing import Any

import torch

import veracity as vr
from benchmarks.common import PARAMS, print_table, real, simulated
from veracity.errors import VeracityError
from veracity.evaluation.sweep import sweep
from veracity.study.study import Study

NETWORKS = ("lstm", "fcnn", "deep_lstm")


def many_fits(study: Study, model: str, fits: int, params: dict[str, Any]) -> list[str]:
    start = time.perf_counter()
    result = vr.cross_validate(study, model, "paper", params | {"cv.repeats": max(fits // PARAMS["cv"]["folds"], 1)})
    seconds, fits = time.perf_counter() - start, len(result.folds)
    return [f"{fits:,}", f"{seconds:.1f}", f"{fits / seconds:.0f}", f"{result.accuracy:.3f}"]


def every_width(study: Study, widths: int, params: dict[str, Any]) -> list[str]:
    start, params = time.perf_counter(), params | {"deep_lstm.hidden": widths, "prune.widths": widths}
    result = sweep(study, "deep_lstm", "paper", ["retrain"], params, even_at_chance=True)["retrain"]
    seconds, fits = time.perf_counter() - start, len(result.curve.units) * PARAMS["deep_lstm"]["paper_splits"]
    return [f"{fits:,}", f"{seconds:.1f}", f"{fits / seconds:.2f}", f"{result.unpruned_accuracy:.3f}"]


def rows(study: Study, fits: int, widths: int, params: dict[str, Any]) -> Iterator[list[str]]:
    yield ["Rong's LSTM", *many_fits(study, "lstm", fits, params)]
    yield ["The FCNN", *many_fits(study, "fcnn", fits, params)]
    yield [f"Jiang's LSTM, {widths} widths", *every_width(study, widths, params)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="as run.device")
    parser.add_argument("--fits", type=int, default=2000, help="of Rong's LSTM and of the FCNN")
    parser.add_argument("--widths", type=int, default=PARAMS["deep_lstm"]["hidden"], help="of Jiang's LSTM, from 1 up")
    parser.add_argument("--epochs", type=int, help="in place of each network's own")
    options = parser.parse_args()
    study = real("anger") if "VERACITY_DATA" in os.environ else simulated()

    def params(epochs: int | None) -> dict[str, Any]:
        return {"run.device": options.device} | {f"{name}.epochs": epochs for name in NETWORKS if epochs}

    list(rows(study, 1, options.widths, params(1)))  # start the device, and compile the kernels
    device = torch.cuda.get_device_name() if options.device.startswith("cuda") else options.device
    print(f"{study!r} under `paper`, on {device} with torch {torch.__version__}\n")
    header = ["Network", "Fits", "Seconds", "Fits a second", "Accuracy"]
    print_table(header, rows(study, options.fits, options.widths, params(options.epochs)))


if __name__ == "__main__":
    try:
        main()
    except VeracityError as error:
        raise SystemExit(f"error: {error}") from None
