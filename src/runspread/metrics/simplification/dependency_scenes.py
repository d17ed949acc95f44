"""A guess at UCCA's scenes from a dependency parse with the labels of spaCy's English models."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .scenes import Parse, Scene, Unit

_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass")
_OBJECTS = ("dobj", "dative", "oprd", "ccomp", "xcomp", "attr", "pobj", "pcomp")
_PREPOSITIONS = ("prep", "agent")
_NOT_PREDICATES = ("aux", "auxpass", "amod", "compound", "prep")
_PARALLEL = ("conj", "advcl", "parataxis")  # clauses that stand beside their head's scene, not inside it
_RELATIVE = ("WDT", "WP")


class Word(NamedTuple):
    text: str
    pos: str  # universal
    tag: str  # Penn Treebank
    dep: str
    head: int  # its own position for a root


class _Tree:
    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self._children: list[list[int]] = [[] for _ in words]
        for i, word in enumerate(words):
            if word.head != i and word.pos not in ("PUNCT", "SPACE"):
                self._children[word.head].append(i)

    def children(self, head: int, deps: Sequence[str]) -> list[int]:
        return [i for i in self._children[head] if self.words[i].dep in deps]

    def is_predicate(self, i: int) -> bool:
        return self.words[i].pos in ("VERB", "AUX") and self.words[i].dep not in _NOT_PREDICATES

    def continues(self, i: int) -> bool:
        """As 'leave' continues 'wanted' in 'she wanted to leave', which is one scene in UCCA."""
        word = self.words[i]
        alone = self.children(i, _SUBJECTS) or self.children(word.head, ["dobj"])
        return word.dep == "xcomp" and self.is_predicate(i) and self.is_predicate(word.head) and not alone

    def _span(self, start: int) -> set[int]:
        span, waiting = set(), [start]
        while waiting:
            span.add(i := waiting.pop())
            waiting += [
                child
                for child in self._children[i]
                if not (self.words[child].dep in _PARALLEL and self.is_predicate(child))
            ]
        return span

    def _heads(self, i: int) -> Unit:
        """The word with those conjoined to it. A name is one unit, and is kept whole."""
        heads = [i]
        for head in heads:
            heads += [child for child in self.children(head, ["conj"]) if not self.is_predicate(child)]
            if self.words[head].pos == "PROPN":
                heads += [
                    child for child in self.children(head, ["compound"]) if self.words[child].pos == "PROPN"
                ]
        return frozenset(heads)

    def _arguments(self, verb: int) -> Iterator[int]:
        waiting = [verb]
        for head in waiting:
            for i in self.children(head, (*_SUBJECTS, *_OBJECTS, *_PREPOSITIONS)):
                if self.words[i].dep in _PREPOSITIONS or self.words[i].pos == "ADP":
                    waiting.append(i)
                elif not self.continues(i):
                    yield i

    def _understood(self, verb: int) -> list[int]:
        """The participant that stands outside the clause: the noun it modifies, or a shared subject."""
        while not (word := self.words[verb]).dep.endswith(("relcl", "acl")):
            if subjects := self.children(verb, _SUBJECTS):
                return subjects
            if word.head == verb:
                return []
            verb = word.head
        return [word.head]

    def scene(self, verb: int) -> Scene:
        chain = [verb]
        while following := [i for i in self._children[chain[-1]] if self.continues(i)]:
            chain.append(following[0])
        # After a copula, the state is its complement.
        last = chain[-1]
        complements = self.children(last, ("acomp", "attr")) if self.words[last].pos == "AUX" else []
        relation = complements[0] if complements else last
        arguments = [i for head in chain for i in self._arguments(head) if i != relation]
        understood = [i for i in self._understood(verb) if i not in arguments]
        if self.words[verb].dep == "relcl" or understood:
            arguments = [i for i in arguments if self.words[i].tag not in _RELATIVE]
        participants = tuple(map(self._heads, sorted({*arguments, *understood})))
        heads = self._heads(relation)
        return Scene(heads.union(self._span(verb), *participants), heads, participants)


def parse(words: Sequence[Word]) -> Parse:
    """Each main verb is a scene. Text without one is a single scene about its root."""
    tree = _Tree(words)
    verbs = [i for i in range(len(words)) if tree.is_predicate(i) and not tree.continues(i)]
    roots = [i for i, word in enumerate(words) if word.head == i and word.pos not in ("PUNCT", "SPACE")]
    return Parse(tuple(word.text for word in words), tuple(map(tree.scene, verbs or roots[:1])))
