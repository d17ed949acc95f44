"""Writes three small two-choice tasks for lm-evaluation-harness into tasks/, from model-written words."""

import json
import random
from pathlib import Path

NOUNS = "pilot farmer teacher doctor singer writer guard judge driver baker painter dancer"
LINKS = ["near the", "behind the", "that admired the", "who called the", "next to the"]
VERBS = [("is", "are"), ("was", "were"), ("has", "have"), ("seems", "seem")]
OPPOSITES = """hot cold big small fast slow rich poor high low wet dry old young hard soft dark light
full empty strong weak early late good bad long short open closed clean dirty happy sad loud quiet
thick thin true false wide narrow deep shallow cheap expensive safe dangerous sweet sour"""
TASK = """task: {name}
dataset_path: json
dataset_kwargs: {{data_files: {{test: tasks/{name}.jsonl}}}}
test_split: test
output_type: multiple_choice
doc_to_text: text
doc_to_choice: choices
doc_to_target: answer
metric_list: [{{metric: acc, aggregation: mean, higher_is_better: true}}]
"""


def agreement(draw: random.Random) -> tuple[str, str, str]:
    (subject, other), plural, verb = draw.sample(NOUNS.split(), 2), draw.randrange(2), draw.choice(VERBS)
    text = f"The {subject}{'s' * plural} {draw.choice(LINKS)} {other}{'s' * (1 - plural)}"
    return text, verb[plural], verb[1 - plural]


def opposites(draw: random.Random) -> tuple[str, str, str]:
    words = OPPOSITES.split()
    place = draw.randrange(len(words))
    wrong = draw.choice([word for other, word in enumerate(words) if other // 2 != place // 2])
    return f"The opposite of {words[place]} is", words[place ^ 1], wrong


def sums(draw: random.Random) -> tuple[str, str, str]:
    first, second = draw.randint(2, 19), draw.randint(2, 19)
    return f"{first} + {second} =", str(first + second), str(first + second + draw.choice([-2, -1, 1, 2]))


if __name__ == "__main__":
    Path("tasks").mkdir(exist_ok=True)
    for task in (agreement, opposites, sums):
        draw, rows = random.Random(0), {}
        while len(rows) < 50:
            text, right, wrong = task(draw)
            choices = draw.sample([right, wrong], 2)
            rows[text] = {"text": text, "choices": choices, "answer": choices.index(right)}
        lines = "".join(json.dumps(row) + "\n" for row in rows.values())
        Path(f"tasks/{task.__name__}.jsonl").write_text(lines, encoding="utf-8")
        Path(f"tasks/{task.__name__}.yaml").write_text(TASK.format(name=task.__name__), encoding="utf-8")
