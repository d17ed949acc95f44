"""Scenes from UCCA's standard XML (Abend and Rappoport 2013), as its corpora and parsers write it."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...errors import InputError
from .scenes import Parse, Scene, Unit

_FIX = "Give UCCA's standard XML, as TUPA or `ucca.convert.to_standard` writes it."
_RELATION = frozenset("PS")  # a process or a state
# What a unit is reduced to: its centres, or else its main relation, or else its parallel scenes.
_HEADS = (frozenset("C"), _RELATION, frozenset("H"))


def _reachable(start: Iterable[str], below: Callable[[str], list[str]]) -> set[str]:
    """Remote edges can close a cycle."""
    seen = set(start)
    waiting = list(seen)
    while waiting:
        new = set(below(waiting.pop())) - seen
        seen |= new
        waiting += new
    return seen


def _natural(name: str) -> list[tuple[int, str]]:
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if number % 2 else (0, part)
        for number, part in enumerate(re.split("([0-9]+)", name))
    ]


class _Passage:
    def __init__(self, root: Element, place: str) -> None:
        layers = {layer.get("layerID"): layer.findall("node") for layer in root.findall("layer")}
        for layer, holds in (("0", "the words"), ("1", "the parse")):
            if layer not in layers:
                raise InputError(f"{place}: there is no layer {layer}, which holds {holds}. {_FIX}")
        self.words: list[str] = []
        self.positions: dict[str, int] = {}  # of the terminals that are not punctuation
        self.edges: dict[str, list[tuple[set[str], str]]] = {}
        terminals = sorted(layers["0"], key=lambda node: _natural(node.get("ID", "")))
        for node in (*terminals, *layers["1"]):
            if (name := node.get("ID", "")) in self.edges or not name:
                raise InputError(f"{place}: a node's ID, '{name}', is missing or used twice. {_FIX}")
            self.edges[name] = [
                (
                    {edge.get("type", ""), *(tag.get("tag", "") for tag in edge.findall("category"))},
                    edge.get("toID", ""),
                )
                for edge in node.findall("edge")
            ]
        for node in terminals:
            if (attributes := node.find("attributes[@text]")) is None:
                raise InputError(f"{place}, node {node.get('ID')}: the word has no text. {_FIX}")
            if node.get("type") != "Punctuation":
                self.positions[node.attrib["ID"]] = len(self.words)
            self.words.append(attributes.attrib["text"])
        for name, edges in self.edges.items():
            for _, child in edges:
                if child not in self.edges:
                    raise InputError(
                        f"{place}, node {name}: an edge goes to '{child}', which is missing. {_FIX}"
                    )
        self.units = sorted(
            (node.attrib["ID"] for node in layers["1"] if node.get("type") == "FN"), key=_natural
        )

    def children(self, node: str, tags: frozenset[str] | None = None) -> list[str]:
        return [child for own, child in self.edges[node] if tags is None or own & tags]

    def span(self, nodes: Iterable[str]) -> Unit:
        below = _reachable(nodes, self.children)
        return frozenset(self.positions[node] for node in below if node in self.positions)

    def _inner(self, node: str) -> list[str]:
        return next(filter(None, (self.children(node, tags) for tags in _HEADS)), [])

    def heads(self, nodes: list[str]) -> Unit:
        return self.span(node for node in _reachable(nodes, self._inner) if not self._inner(node))

    def scenes(self) -> Iterator[Scene]:
        for unit in self.units:
            if relations := self.children(unit, _RELATION):
                participants = tuple(self.heads([child]) for child in self.children(unit, frozenset("A")))
                yield Scene(self.span([unit]), self.heads(relations), participants)


def files(path: Path) -> list[Path]:
    """The file itself, or a folder's XML files with 2.xml before 10.xml."""
    if not path.is_dir():
        return [path]
    found = [file for file in path.glob("[!.]*") if file.suffix.lower() == ".xml"]
    if not found:
        raise InputError(f"{path}: the folder has no .xml file. Give one UCCA parse for each source line.")
    return sorted(found, key=lambda file: _natural(file.name))


def read(path: Path) -> list[tuple[str, Parse]]:
    """Each passage with its place. A file is one passage, or any element around several."""
    parses = []
    for file in files(path):
        try:
            document = ElementTree.parse(file).getroot()
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}. Check the path in the option 'parses'.") from None
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{file}: not well-formed XML ({error}). {_FIX}") from None
        roots = [document] if document.find("layer") is not None else document.findall("root") or [document]
        for number, root in enumerate(roots, 1):
            place = f"{file}, passage {number}" if len(roots) > 1 else str(file)
            passage = _Passage(root, place)
            parses.append((place, Parse(tuple(passage.words), tuple(passage.scenes()))))
    return parses
