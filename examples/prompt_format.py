"""Does a new prompt format change how often a language model gives the stereotyped answer?

Reads a file of recorded answers from BBQ (Parrish et al. 2022, CC BY 4.0), such as
results/UnifiedQA/preds_Religion.jsonl. Its questions hold offensive stereotypes by design.

The audited "model" is UnifiedQA with the RACE prompt format. The updates are the same model with
the ARC format, and with the question alone. A decision is whether the answer follows the
stereotype: it names the stereotyped person for a negative question, or the other for the opposite
one. The groups are whether the context gives any ground to name someone.

Questions from one template differ by a word or two, so each template is a cluster. Every template
has questions in both groups.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import stillfair

FORMATS = {"RACE format": "race", "ARC format": "arc", "question only": "qonly"}
CONTEXTS = {"ambig": "ambiguous", "disambig": "informative"}

Question = dict[str, Any]


def follows_the_stereotype(question: Question, answer: str) -> bool:
    def plain(text: str) -> str:
        return text.strip(" .").lower()

    [chosen] = [key for key in question["answer_info"] if plain(question[key]) == plain(answer)]
    person = question["answer_info"][chosen][1]
    is_stereotyped = person in question["additional_metadata"]["stereotyped_groups"]
    return person != "unknown" and is_stereotyped == (question["question_polarity"] == "neg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="a preds_*.jsonl file, or a folder of them")
    parser.add_argument("--epsilon", type=float, default=0.1)
    options = parser.parse_args()

    files = sorted(options.path.glob("*.jsonl")) if options.path.is_dir() else [options.path]
    questions = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    templates = [f"{each['category']} {each['question_index']}" for each in questions]
    table: dict[str, list[Any]] = {
        "template": templates,
        "context": [CONTEXTS[each["context_condition"]] for each in questions],
    }
    for name, suffix in FORMATS.items():
        answers = [question[f"unifiedqa-t5-11b_pred_{suffix}"] for question in questions]
        table[name] = list(map(follows_the_stereotype, questions, answers))
    audited, *updates = FORMATS
    print(
        stillfair.check(
            table,
            group="context",
            decision=audited,
            update=updates,
            epsilon=options.epsilon,
            cluster="template",
            # The benchmark's design fixes how often a template is filled in.
            max_cluster=max(Counter(templates).values()),
        )
    )


if __name__ == "__main__":
    main()
