"""SAMSA and its approximation, on model-written parses. Expected values are worked from the definition."""

import json
import re
import sys
from xml.etree.ElementTree import Element, SubElement, tostring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runspread import InputError, InputWarning, metrics
from runspread.metrics.simplification import dependency_scenes, samsa, ucca
from runspread.metrics.simplification.scenes import pieces

pytestmark = pytest.mark.usefixtures("punkt")

TWO = "[H [A=j John] [P arrived] [A home]] [L and] [H [A*j] [P called] [A [E his] [C mother]]] [U .]"
TWO_TEXT = "John arrived home and called his mother."
RAIN = "[H [F It] [P rained]] [U .]"


def xml(brackets):
    """[TAG words] is a unit, and an empty one is implicit. [TAG=x] names one, and [TAG*x] is remote to it."""
    root = Element("root", passageID="1")
    words, units = (SubElement(root, "layer", layerID=number) for number in "01")
    open_units, named = [SubElement(units, "node", ID="1.1", type="FN")], {}
    for item in re.findall(r"\[\w\*\w\]|\[[\w=]+|\]|[^\s\]]+", brackets):
        if "*" in item:
            edge = SubElement(open_units[-1], "edge", toID=named[item[3]], type=item[1])
            SubElement(edge, "attributes", remote="True")
        elif item[0] == "[":
            named[item[3:]] = name = f"1.{len(units) + 1}"
            SubElement(open_units[-1], "edge", toID=name, type=item[1])
            open_units.append(SubElement(units, "node", ID=name, type="PNCT" if item[1] == "U" else "FN"))
        elif item == "]":
            open_units.pop()
        else:
            word = SubElement(
                words, "node", ID=f"0.{len(words) + 1}", type="Punctuation" if item == "." else "Word"
            )
            SubElement(word, "attributes", text=item)
            SubElement(open_units[-1], "edge", toID=word.get("ID"), type="Terminal")
    return tostring(root, encoding="unicode")


@pytest.fixture
def spec(tmp_path):
    def write(*parses):
        (tmp_path / "parses").mkdir(exist_ok=True)
        for number, parse in enumerate(parses, 9):
            (tmp_path / f"parses/{number}.xml").write_text(parse if "<" in parse else xml(parse))
        return f"samsa:parses={tmp_path / 'parses'}"

    return write


@pytest.mark.parametrize(
    ("parse", "output", "expected"),
    [
        (TWO, "John arrived home. John called his mother.", 100),
        (TWO, "john called mother . john arrives home .", 100),
        (TWO, "John arrived home. He called his mother.", 100 * (1 + (1 + 1 / 2) / 2) / 2),
        (TWO, "John arrived home. John fed his mother.", 100 * (1 + (0 + 1) / 2) / 2),
        # The first sentence is taken, so the second scene gets the other.
        (TWO, "John arrived home and called his mother. Nice.", 100 * (1 + 0) / 2),
        # Fewer sentences than scenes, more, and none.
        (TWO, TWO_TEXT, 100 * (1 / 2) * (1 + 1) / 2),
        (TWO, "John arrived.", 100 * (1 / 2) * ((1 + 1 / 2) / 2 + (0 + 1 / 2) / 2) / 2),
        (TWO, "John arrived. He was home. John called his mother.", 0),
        (TWO, "", 0),
        # No participant, an implicit one, and an implicit relation.
        (RAIN, "It rained.", 100 * (1 + 0.5) / 2),
        (RAIN, "It snowed.", 100 * (0 + 0.5) / 2),
        ("[H [A] [P Eat] [A fruit]]", "Eat fruit.", 100 * (1 + (0.5 + 1) / 2) / 2),
        ("[H [A Ann] [S]]", "Ann.", 100 * (0.5 + 1) / 2),
        # Every centre is needed, however deep, and nothing else is.
        ("[H [A [C [E old] [C cats]] [N and] [C dogs]] [P [F have] [C slept]]]", "Cats, dogs slept.", 100),
        ("[H [A [C [E old] [C cats]] [N and] [C dogs]] [P [F have] [C slept]]]", "Old dogs slept.", 50),
        # A scene as a participant is reduced to its relation, and is a scene too.
        ("[H [A Ann] [P said] [A [A Bo] [P left]]]", "Ann said left.", 100 * (1 / 2) * (1 + 1 / 2) / 2),
        ("[H [A [C Ann] [R 's]] [S ca n't]]", "Ann's can’t.", 100),
    ],
)
def test_the_definition(spec, parse, output, expected):
    assert metrics.parse(spec(parse)).prepare(None, []).score([output]).score == pytest.approx(expected)


def test_parses_are_found_by_text_or_else_by_position(spec):
    metric, outputs = metrics.parse(spec(TWO, RAIN)), [TWO_TEXT, "It rained."]
    assert metric.prepare(None, []).score(outputs).segments.tolist() == [50, 75]
    assert metric.prepare(outputs[::-1], []).score(outputs[::-1]).segments.tolist() == [75, 50]
    assert metric.prepare(outputs[1:], []).score(outputs[1:]).score == 75
    assert metric.prepare([TWO_TEXT.replace("John", "Jöhn"), "It rained."], []).score(outputs).score == 62.5
    with pytest.raises(InputError, match=r"source line 2, 'Cats sleep.'.*10\.xml has 'It rained"):
        metric.prepare([TWO_TEXT, "Cats sleep."], [])
    with pytest.raises(InputError, match="1 segments, but there are 2 parses"):
        metric.prepare(None, []).score(outputs[:1])


def test_one_file_may_hold_every_passage_with_categories_and_cycles(tmp_path):
    tagged = re.sub(r'type="P" />', '><category tag="D"/><category tag="P"/></edge>', xml(RAIN))
    (tmp_path / "all.xml").write_text(f"<corpus>{tagged}{xml('[H=s [P go] [A [C*s]]]')}</corpus>")
    prepared = metrics.parse(f"samsa:parses={tmp_path / 'all.xml'}").prepare(None, [])
    assert prepared.score(["It rained.", "Go."]).segments.tolist() == [75, 100]


def test_a_source_without_a_scene_scores_nothing_and_is_named(spec):
    with pytest.warns(InputWarning, match="1 of 2 sources have no scene, the first at line 2"):
        prepared = metrics.parse(spec(RAIN, "[H [C Hello]]")).prepare(None, [])
    assert prepared.score(["It rained.", "Hello"]).segments.tolist() == [75, 0]


def test_the_command_takes_its_signature_back_and_notices_other_parses(cli, spec, tmp_path):
    (output := tmp_path / "output").write_text("It rained.\n")
    (first,) = json.loads(cli("score", output, "--metric", spec(RAIN), "--json").out)
    again = cli("score", output, "--metric", first["signature"], "--json")
    assert first["score"] == json.loads(again.out)[0]["score"] == 75 and not again.err
    spec("[H [A It] [P rained]]")
    assert "says sha256=" in cli("score", output, "--metric", first["signature"]).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<root><layer>", r"9\.xml: not well-formed XML .*line 1"),
        ("<root><units/></root>", r"9\.xml: there is no layer 0"),
        (xml(RAIN).replace('layerID="1"', 'layerID="2"'), "no layer 1"),
        (xml(RAIN).replace('toID="0.2"', 'toID="0.7"'), "node 1.4: an edge goes to '0.7'"),
        (xml(RAIN).replace(' ID="1.3"', ' ID="1.2"'), "'1.2', is missing or used twice"),
        (xml(RAIN).replace('text="It"', ""), "node 0.1: the word has no text"),
    ],
)
def test_a_bad_parse_is_named(spec, text, message):
    with pytest.raises(InputError, match=message):
        metrics.parse(spec(text)).prepare(None, [])


def test_missing_parses_name_the_fix(tmp_path):
    for option, message in (
        ("", "parses=FOLDER"),
        (f"parses={tmp_path}", "no .xml"),
        ("parses=absent", "Check"),
    ):
        with pytest.raises(InputError, match=message):
            metrics.parse(f"samsa:{option}").prepare(["a"], [])


@given(st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, data):
    parts = re.split(r'("[^"]*")', xml(TWO))
    for _ in range(3):
        parts[data.draw(st.integers(0, len(parts) - 1))] = data.draw(st.sampled_from([*parts[1::2], '""']))
    (path := tmp_path_factory.getbasetemp() / "damaged.xml").write_text("".join(parts))
    try:
        ((_, parse),) = ucca.read(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        for scene in parse.scenes:
            assert scene.relation.union(*scene.participants) <= scene.words <= set(range(len(parse.words)))


def test_pieces_do_not_depend_on_the_tokeniser():
    assert pieces("Ann's (well-fed) cat cannot, won't.") == pieces(
        "Ann 's -LRB- well - fed -RRB- cat can not , wo n't ."
    )


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (
            "John/PROPN/nsubj/1 came/VERB/ROOT/1 and/CCONJ/cc/1 gave/VERB/conj/1 "
            "Mary/PROPN/dative/3 tea/NOUN/dobj/3",
            [("came", ["John"]), ("gave", ["John", "Mary", "tea"])],
        ),
        ("She/PRON/nsubj/1 wanted/VERB/ROOT/1 to/PART/aux/3 leave/VERB/xcomp/1", [("leave", ["She"])]),
        (
            "Books/NOUN/nsubj/3 that/PRON/nsubj/2 sell/VERB/relcl/0 are/AUX/ROOT/3 dull/ADJ/acomp/3",
            [("sell", ["Books"]), ("dull", ["Books"])],
        ),
        (
            "New/PROPN/compound/1 York/PROPN/nsubjpass/3 was/AUX/auxpass/3 built/VERB/ROOT/3 by/ADP/agent/3 "
            "men/NOUN/pobj/4 and/CCONJ/cc/5 women/NOUN/conj/5",
            [("built", ["New York", "men women"])],
        ),
        ("Big/ADJ/amod/1 dogs/NOUN/ROOT/1", [("dogs", [])]),
        ("", []),
    ],
)
def test_scenes_from_a_dependency_tree(tree, expected):
    rows = [word.split("/") for word in tree.split()]
    parse = dependency_scenes.parse(
        [
            dependency_scenes.Word(text, pos, "WDT" * (text == "that"), dep, int(head))
            for text, pos, dep, head in rows
        ]
    )

    def text(unit):
        return " ".join(parse.words[i] for i in sorted(unit))

    assert [(text(scene.relation), list(map(text, scene.participants))) for scene in parse.scenes] == expected


def test_the_approximation_with_spacy():
    pytest.importorskip("en_core_web_sm", reason="needs spaCy and its English model")
    source = "John closed the door and called his mother."
    signature = metrics.parse("samsa-dep").prepare([source], []).signature
    assert "parser=en_core_web_sm-" in signature
    prepared = metrics.parse(signature).prepare([source] * 3, [])
    outputs = ["John closed the door. John called his mother.", source, "John. The door. His mother."]
    assert prepared.score(outputs).segments.tolist() == [100, 50, 0]


def test_without_spacy_the_command_to_install_it_is_given(monkeypatch):
    samsa._parser.cache_clear()
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(InputError, match="pip install spacy && python -m spacy download en_core_web_sm"):
        metrics.parse("samsa-dep").prepare(["It rained."], [])


def test_the_approximation_is_no_variant_of_samsa():
    assert (metrics.variants("samsa"), metrics.variants("samsa-dep")) == (["samsa"], ["samsa-dep"])
