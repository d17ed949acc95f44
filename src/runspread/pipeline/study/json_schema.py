"""The JSON Schema that editors use, with every toolkit that is installed."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...errors import InputError
from ..adapters import SCORERS, TEXT_STAGES, toolkit_named, toolkit_names
from ..adapters.settings import Evaluate, Postprocess, Settings, Split
from ..environments import AMBIENT, INSTALLED, bundled_names
from .schema import StudyFile


def _tidy(node: Any) -> Any:
    if isinstance(node, list):
        return [_tidy(item) for item in node]
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("description"), str):
        node["description"] = " ".join(node["description"].split())
    return {
        key: _tidy(value) for key, value in node.items() if not (key == "title" and isinstance(value, str))
    }


def _stage(models: Sequence[type[Settings]], **choices: Sequence[str]) -> dict[str, Any]:
    """The settings of every toolkit together. Which toolkit takes which is checked when the study is run."""
    variants: dict[str, list[dict[str, Any]]] = {}
    for model in models:
        for name, setting in model.model_json_schema()["properties"].items():
            variants.setdefault(name, []).append(setting)
    properties = {}
    for name, settings in variants.items():
        notes = next(({"description": s["description"]} for s in settings if "description" in s), {})
        bare = [
            {k: v for k, v in s.items() if k not in ("description", "default", "title")} for s in settings
        ]
        kinds = [kind for s in bare for kind in s.get("anyOf", [s])] + [{"type": "null"}]
        properties[name] = {**notes, "anyOf": [kind for i, kind in enumerate(kinds) if kind not in kinds[:i]]}
    for name, known in choices.items():
        properties[name]["anyOf"] = [{"enum": [*known, None]}]
    properties["env"]["examples"] = [*bundled_names(), INSTALLED, AMBIENT]
    return {"type": ["object", "null"], "additionalProperties": False, "properties": properties}


def json_schema() -> dict[str, Any]:
    schema, toolkits = StudyFile.model_json_schema(), []
    for name in toolkit_names():
        with suppress(InputError):  # a study that names it is told why
            toolkits.append(toolkit_named(name))
    parts = schema["$defs"]
    stages = {
        "split": _stage([Split]),
        **{name: _stage([stage.settings]) for name, stage in TEXT_STAGES.items()},
        "train": _stage([toolkit.train for toolkit in toolkits], toolkit=toolkit_names()),
        "translate": _stage([toolkit.translate for toolkit in toolkits if toolkit.translate]),
        "postprocess": _stage([Postprocess]),
        "evaluate": _stage([Evaluate], scorer=list(SCORERS)),
    }
    parts |= stages
    references = {stage: {"$ref": f"#/$defs/{stage}"} for stage in stages}
    schema["properties"]["defaults"] |= {"properties": references, "additionalProperties": False}
    parts["FactorSection"]["properties"]["levels"]["type"] = ["array", "object"]
    parts["FactorSection"]["allOf"] = [
        {
            "if": {"properties": {"stage": {"const": stage}}, "required": ["stage"]},
            "then": {"properties": {"levels": {"additionalProperties": reference}}},
        }
        for stage, reference in references.items()
    ]
    for part in ("Pairs", "TestSet", "LanguagePair"):
        parts[part]["type"] = ["object", "string"]
    # Editors read a label such as 2 as a number.
    label = {"type": ["string", "number", "boolean"]}
    entry = {"type": "object", "additionalProperties": {"anyOf": [label, {"type": "array", "items": label}]}}
    schema["properties"]["exclude"]["anyOf"] = [entry, {"type": "array", "items": entry}]
    scores = {"type": "object", "additionalProperties": label}
    several = {"type": "array", "items": scores, "minItems": 1}
    published = parts["PublishedSection"]["properties"]
    published["scores"] = {"description": published["scores"]["description"], "anyOf": [scores, several]}
    schema["properties"]["published"]["anyOf"].append(several)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_tidy(schema)}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=1))
