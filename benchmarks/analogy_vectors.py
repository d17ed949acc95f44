"""Write a spaCy model's vectors as a binary word2vec file, for benchmarks/analogy.py. Needs spaCy.

    python benchmarks/analogy_vectors.py en_core_web_lg vectors.bin

The words keep the model's order, which in en_core_web_lg is by frequency. That model gives the spellings of
a word one vector: King, king and KING share theirs. Only the first is written, unless
--every-spelling is given. The spellings then tie, so gensim's counts differ from ours under `--case none`:
at a limit of 10,000 it has 2,354 right against 2,528, with 389 ties.
"""

import argparse

import spacy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="an installed model's name, or its folder")
    parser.add_argument("output")
    parser.add_argument("--every-spelling", action="store_true")
    args = parser.parse_args()
    vocabulary = spacy.load(args.model).vocab
    rows, taken = {}, set()
    for key, row in vocabulary.vectors.key2row.items():
        word = vocabulary.strings[key]
        if word.split() == [word] and (args.every_spelling or row not in taken):
            rows[word] = row
            taken.add(row)
    with open(args.output, "wb") as stream:
        stream.write(f"{len(rows)} {vocabulary.vectors.shape[1]}\n".encode())
        for word, row in rows.items():
            stream.write(word.encode() + b" " + vocabulary.vectors.data[row].astype("<f4").tobytes() + b"\n")


if __name__ == "__main__":
    main()
