"""What a prompted model is given, and which part of what it writes is its answer."""

import importlib
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2.sandbox import ImmutableSandboxedEnvironment

from runspread.errors import InputError
from runspread.pipeline.plan.planner import Plan

HERE = Path(__file__).resolve().parent
PAIRS = [(f"s{n % 20}", f"t{n}") for n in range(60)]


@pytest.fixture(scope="module")
def worker(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "scripts")
        patch.syspath_prepend(root / "scripts/toolkits")
        yield importlib.import_module


def test_braces_stay_text(worker):
    turns = worker("_prompts").turns
    settings = {"prompt": 'Give {"a": 1}. {examples}{source} =', "example": "{source} = {target}; "}
    said = turns(settings, [("{target}", "{source} \\1")], "{examples} {0}")
    assert said == ['Give {"a": 1}. {target} = {source} \\1; {examples} {0} =']
    assert turns({"prompt": "{source2}? {source}"}, [("a\tb", "c")], "d\te") == ["b? a", "c", "e? d"]


def examples(worker, item="new", seed=1, **settings):
    prompts = worker("_prompts")
    return prompts.examples(prompts.candidates(PAIRS, seed), item, {"shots": 5} | settings)


def test_the_examples_and_their_order_have_a_seed_each(worker):
    first, more, other, shuffled = (
        examples(worker, **changes) for changes in ({}, {"shots": 20}, {"seed": 2}, {"order_seed": 1})
    )
    assert first == more[:5] and len(dict(more)) == 20 and set(first) != set(other)
    assert shuffled != first and set(shuffled) == set(first) <= set(PAIRS)


@pytest.mark.parametrize("respelt", [str, str.upper, " {} ".format, lambda text: text.replace("s", "ｓ ")])
def test_the_item_is_never_among_its_examples(worker, respelt):
    six = examples(worker, shots=6)
    for pair in six:
        assert examples(worker, respelt(pair[0])) == [other for other in six if other != pair]
    with pytest.raises(Exception, match="only 19 sources besides the item"):
        examples(worker, respelt("s3"), shots=20)


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("\nPlain.\nMore", "Plain.\nMore"),
        ("<think>\nA\nB\n</think>\n\nC", "C"),
        ("\n<think>\nA\nB", ""),
        ("A\nB</think>C", "C"),
        ("<think>A</think>B <think>C</think>D<think>E", "B D"),
        ("[THINK]A\nB[/THINK]C", "C"),
        ("<|channel|>analysis<|message|>A\nBassistant<|channel|>final<|message|>C", "C"),
        ("<|channel|>final<|message|>C", "C"),
        ("<|channel>thought\nA<channel|>C", "C"),
    ],
)
def test_reasoning_is_no_part_of_the_answer(worker, written, answer):
    assert worker("_reasoning").answer(written) == answer


@given(st.text("x \n<>/"), st.text("a \n"))
def test_no_part_of_the_reasoning_ever_looks_like_a_finished_line(worker, reasoning, reply):
    answer, block = worker("_reasoning").answer, f"<think>{reasoning}</think>"
    assert not any("\n" in answer(block[:length]) for length in range(len(block) + 1))
    assert answer(block + reply) == reply.lstrip()


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ strftime_now('%d %B %Y, %A %-d.%m. %H:%M') }}", "26 July 2024, Friday 26.07. 00:00"),
        ("{% if strftime_now is defined %}{{ '<' + strftime_now('%F') + '>' }}{% endif %}", "<2024-07-26>"),
        ("\n{{ date_string }}", "\n26 Jul 2024"),
        ("  {% if true %}\n{{ messages[0].content }}{% endif %}", "Hi"),
    ],
)
def test_a_chat_template_gets_a_fixed_date_and_is_otherwise_unchanged(worker, template, expected):
    jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)  # as in Transformers
    jinja.globals["strftime_now"] = time.strftime

    def apply(messages, chat_template, **arguments):
        return jinja.from_string(chat_template).render(messages=messages, **arguments)

    tokeniser = SimpleNamespace(
        chat_template=template, get_chat_template=lambda: template, apply_chat_template=apply
    )
    assert worker("_prompts").tokens(tokeniser, ["Hi"], {"chat": True}) == expected


def test_a_misspelt_template_argument_is_refused_and_another_models_is_not(worker):
    check, template = worker("_prompts").check_arguments, "{% if enable_thinking %}<think>{% endif %}"
    check(template, {"enable_thinking": False, "reasoning_effort": "low"})
    with pytest.raises(Exception, match="Did you mean 'enable_thinking'"):
        check(template, {"enable-thinking": False})


def test_a_template_argument_cannot_stand_in_for_a_setting(study):
    translate = {"template_arguments": {"truncation": True}}
    with pytest.raises(InputError, match=r"template_arguments\.truncation: is for runspread to set"):
        Plan(study(defaults={"train": {"toolkit": "prompt", "folder": "."}, "translate": translate}).path)


@pytest.mark.conda
@pytest.mark.slow
@pytest.mark.parametrize("environment", ["huggingface4-torch29", "huggingface5-torch29"])
def test_a_model_that_reasons_is_scored_on_its_answer(study, t5, environment):
    """The model knows its replies only for a prompt that starts with the year 2024."""
    answers = ["uno", "cuatro", ""]
    ways = {
        "thinks": ({}, answers, 1),
        "alone": ({"batch_size": 1}, answers, 1),
        "beams": ({"options": {"num_beams": 2, "length_penalty": 0}}, answers, 1),
        "template-opens": ({"template_arguments": {"opens": True}}, answers, 1),
        "every-line": ({"first_line": False}, ["uno more", "cuatro", ""], 1),
        "just-enough": ({"max_new_tokens": 6}, ["", "cuatro", ""], 2),
        "no-thinking": ({"template_arguments": {"enable_thinking": False}}, ["quick"] * 3, 0),
    }
    levels = {name: settings for name, (settings, _, _) in ways.items()}
    made = study(
        data={"test": {"source": "items.txt", "references": "items.txt"}},
        defaults={
            "train": {"toolkit": "prompt", "folder": "model", "env": environment},
            "translate": {"max_new_tokens": 20},
            "evaluate": {"env": "installed", "metrics": "chrf"},
        },
        factors={"way": {"class": "methodological", "stage": "translate", "levels": levels}},
    )
    (made.folder / "items.txt").write_text("one\ntwo and two\nendless\n")
    subprocess.run([t5[0], HERE / "tiny_reasoner.py", made.folder / "model"], check=True)
    made.run()
    for name, (_, outputs, cut_off) in ways.items():
        details = made.read((made.folder / made.row(way=name)["output_file"]).parent)["details"]
        assert (name, made.output(way=name), details["cut_off"]) == (name, outputs, cut_off)
        assert details["first_prompt"].startswith("2024 one<reply>")
