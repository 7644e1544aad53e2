"""How `linear`'s p-value on anger and smiles depends on the cleaning: `python -m benchmarks.video_studies`."""

from benchmarks.common import print_table, real
from veracity.evaluation.audit import audit
from veracity.models.inputs import prepared
from veracity.params import Params

SETTINGS = {
    "The defaults": {},
    "`tukey` and `minmax`, as in the papers": {"clean.method": "tukey", "normalize.method": "minmax"},
    "`speed` and `minmax`": {"normalize.method": "minmax"},
    "`speed` and `observer`": {"normalize.method": "observer"},
}


def main() -> None:
    studies, rows = {name: real(name) for name in ("anger", "smiles")}, []
    for name, changes in SETTINGS.items():
        params = Params.of(changes)
        tests = [audit(each, prepared(each, "strict", params), None, params).permutation for each in studies.values()]
        rows.append([name, *(f"AUC {test.auc:.3f}, p = {test.p_value:.2g}" for test in tests)])
    print_table(["`linear` under `strict`", *studies], rows)


if __name__ == "__main__":
    main()
