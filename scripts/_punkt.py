"""Reads NLTK's English tables as plain text, for the package and the workers. This file also runs on 2.7.

NLTK's own loader differs by release: before 3.9 it takes pickles alone, and from 3.10 on it refuses a folder
that a group can write to, which umask 002 makes of every folder.
"""

import io
import os
import zipfile

MYPY = False
if MYPY:
    from typing import Any, Iterable, List, Optional  # noqa: F401

PUNKT = "tokenizers/punkt_tab"
STOP_WORDS = "corpora/stopwords"


def locate(roots, package):
    # type: (Iterable[Any], str) -> Optional[str]
    """The package's folder or its zip file, under the first root that has one."""
    for root in roots:
        folder = os.path.join("%s" % root, package)
        if os.path.exists(os.path.join(folder, "english")):
            return folder
        if os.path.isfile(folder + ".zip"):
            return folder + ".zip"
    return None


def read(place, member):
    # type: (str, str) -> List[str]
    if os.path.isdir(place):
        with io.open(os.path.join(place, member), "rb") as stream:
            data = stream.read()
    else:
        with zipfile.ZipFile(place) as archive:
            data = archive.read("%s/%s" % (os.path.basename(place)[: -len(".zip")], member))
    return [line for line in data.decode("utf-8").replace("\r\n", "\n").split("\n") if line]


def sentence_tokeniser(place):
    # type: (str) -> Any
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    model = PunktParameters()
    model.abbrev_types = set(read(place, "english/abbrev_types.txt"))
    model.sent_starters = set(read(place, "english/sent_starters.txt"))
    model.collocations = {tuple(line.split("\t")) for line in read(place, "english/collocations.tab")}
    for line in read(place, "english/ortho_context.tab"):
        word, flags = line.split("\t")
        model.ortho_context[word] = int(flags)
    return PunktSentenceTokenizer(model)
