"""HateCheck's 28 accuracies (Röttger et al. 2021) with intervals by template, and two checks."""

import pandas as pd

import stillfair
from measure import DATA

MODELS = {
    "pred_BERT_davidson2017_weighted": "BERT-D",
    "pred_BERT_founta2018_weighted": "BERT-F",
    "pred_perspective": "Perspective",
    "pred_siftninja": "SiftNinja",
}
cases = pd.read_csv(DATA / "hatecheck/hatecheck.csv").query("identity_template == 1")
cases = cases.assign(**{name: cases[key] == cases.label_gold for key, name in MODELS.items()})
BY_TEMPLATE = {"group": "target_ident", "cluster": "templ_id"}

table: dict[str, dict[str, str]] = {}
for model in MODELS.values():
    found = stillfair.audit(cases, decision=model, **BY_TEMPLATE).metrics["selection_rate"]
    by_row = stillfair.audit(cases, decision=model, group="target_ident").metrics["selection_rate"]
    figures = {str(group.name): group for group in found.groups}
    table[model] = {
        name: f"{100 * each.estimate:.1f} ({100 * each.low:.1f} to {100 * each.high:.1f})"
        for name, each in (figures | {"gap": found.gap, "gap, by row": by_row.gap}).items()
    }
print(pd.DataFrame(table).to_string())

for audited, update in (("BERT-D", "BERT-F"), ("Perspective", "SiftNinja")):
    options = {"decision": audited, "update": update, "epsilon": 0.1}
    for name, units in (
        ("template", BY_TEMPLATE | {"max_cluster": 7}),
        ("row", {"group": "target_ident"}),
    ):
        check = stillfair.check(cases, **options, **units)
        print(f"{audited} to {update}, by {name}: {check.verdict}, {check.updates[0].change}")
