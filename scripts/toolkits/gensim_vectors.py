"""Train word vectors with gensim's Word2Vec or FastText."""

import inspect
import logging
from typing import Any

import _protocol
import _vectors

_ARGUMENTS = {
    "seed": "seed",
    "threads": "workers",
    "size": "vector_size",
    "window": "window",
    "epochs": "epochs",
    "negative": "negative",
    "min_count": "min_count",
    "sample": "sample",
    "learning_rate": "alpha",
    "min_ngram": "min_n",
    "max_ngram": "max_n",
    "buckets": "bucket",
}


def train(job: dict[str, Any]) -> dict[str, Any]:
    from gensim.models import FastText, Word2Vec
    from gensim.models.word2vec import LineSentence

    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    settings = job["settings"]
    kind = FastText if settings["toolkit"] == "fasttext" else Word2Vec
    options, known = settings.get("options", {}), inspect.signature(kind).parameters
    for name in sorted(options.keys() - known.keys()):
        raise _protocol.JobError(f"Gensim's {kind.__name__} has no argument '{name}'. Correct 'options'.")
    named = {argument: settings[name] for name, argument in _ARGUMENTS.items() if name in settings}
    model = kind(sg=int(settings["architecture"] == "skip-gram"), **named, **options)
    sentences = LineSentence(job["inputs"]["train_source"])
    model.build_vocab(sentences)
    _vectors.check_vocabulary(len(model.wv), settings)
    model.train(sentences, total_examples=model.corpus_count, epochs=model.epochs)
    words = model.wv.index_to_key
    _vectors.write_vectors(
        job, words, [model.wv.get_vecattr(word, "count") for word in words], model.wv.vectors
    )
    return {"vocabulary": len(words), "words": model.corpus_total_words}


if __name__ == "__main__":
    _protocol.main({"train": train}, modules=["gensim", "numpy"])
