"""Run the controls and the permutation test."""

from stages.common import RESULTS, Params, output_folder, run_stage, write_json
from stages.fitting import read_dataset, read_procedure
from veracity.evaluation.audit import AuditParams, explain, length_leaks, run_controls
from veracity.evaluation.permutation import permutation_test
from veracity.models.lstm import Lstm
from veracity.models.network import NetworkParams
from veracity.models.registry import build_model


def main(params: Params) -> None:
    audit, procedure = params.typed("audit", AuditParams), read_procedure(params)
    lstm, judged = Lstm(lstm=params.typed("lstm", NetworkParams)), build_model(audit.model, params)
    whole, cut = read_dataset("paper"), read_dataset("strict")
    controls = run_controls(procedure, audit.repeats, lstm, whole, cut)
    test = controls["strict"]
    if "skipped" not in test:
        examples = judged.examples(cut, "strict")
        test = permutation_test(procedure.repeated(audit.repeats), judged, examples, audit.deals, "permutation test")
    result = {"leak": length_leaks(controls["length_only"]), "explanation": explain(controls)}
    with output_folder(RESULTS / "audit") as folder:
        write_json(
            folder / "results.json", result | {"controls": controls, "permutation": {"model": audit.model} | test}
        )


if __name__ == "__main__":
    run_stage(main)
