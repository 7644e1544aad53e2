"""Jiang's deep LSTM: Table 1 and Figure 6."""

from typing import Any

from replication.published import DEEP_BALANCE
from replication.scoring import run_protocols, summarise
from veracity.params import Params, Protocol


def paper(params: Params) -> dict[str, Any]:
    return _scores(params.changed({"deep_lstm.paper_splits": params["jiang"]["deep_splits"]}), "paper")


def strict(params: Params) -> dict[str, Any]:
    return _scores(params, "strict")


def strict_narrow(params: Params) -> dict[str, Any]:
    return _scores(params.changed({"deep_lstm.hidden": DEEP_BALANCE}), "strict")


def _scores(params: Params, protocol: Protocol) -> dict[str, Any]:
    results = run_protocols("deep_lstm", params, "deep_lstm", (protocol,))
    return summarise(results, params["deep_lstm"]["epochs"])
