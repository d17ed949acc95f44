"""Train and decode with OpenNMT-py 2.

Its own loop has no epochs, reads the pairs in the same order on each pass, and gives dev perplexity only in
its log. So this worker feeds its trainer one epoch at a time, and asks it for each checkpoint.
"""

import collections
import contextlib
import io
import itertools
import json
import math
import os
from typing import Any, Iterator

import _calling
import _checkpoints
import _protocol

TRAIN_FLAGS = {
    "layers": ["layers"],
    "size": ["rnn_size", "word_vec_size"],
    "dropout": ["dropout"],
    "label_smoothing": ["label_smoothing"],
    "optimiser": ["optim"],
    "learning_rate": ["learning_rate"],
    "decay": ["learning_rate_decay"],
    "batch_sentences": ["batch_size"],
    "min_count": ["src_words_min_frequency", "tgt_words_min_frequency"],
    "vocabulary": ["src_vocab_size", "tgt_vocab_size"],
}
TRANSLATE_FLAGS = {"beam": ["beam_size"], "rank": ["n_best"], "replace_unknown": ["replace_unk"]}
SIDES = {"src": "source", "tgt": "target"}
_INITIAL, _EPOCH = 0, 1  # the streams of random numbers
# From torch 2.6 on, it could not otherwise read its own checkpoints, which hold the vocabulary.
os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"


@contextlib.contextmanager
def _inside(folder: str) -> Iterator[None]:
    """A checkpoint stores its paths. With none that names the run, the same seed gives the same bytes."""
    previous = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(previous)


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (SystemExit, AssertionError, ValueError) as error:
        reason = "it gives the reason above" if isinstance(error, SystemExit) else error
        raise _protocol.JobError("OpenNMT refused its settings: %s. Check the study's 'options'." % reason)


def _usable(job: "dict[str, Any]") -> "list[tuple[str, str]]":
    limit = job["settings"].get("max_length", math.inf)
    found = [p for p in _calling.pairs(job, "train") if max(len(side.split()) for side in p) <= limit]
    if not found:
        raise _protocol.JobError("Every training pair has more than %d tokens. Raise 'max_length'." % limit)
    return found


def _write_text(train: "list[tuple[str, str]]", dev: "list[tuple[str, str]]") -> "dict[str, Any]":
    """Writes the corpora and their counts, and gives the flags that name them."""
    corpora: "dict[str, dict[str, str]]" = {"train": {}, "valid": {}}
    flags = {}
    for index, side in enumerate(SIDES):
        for name, pairs in (("train", train), ("valid", dev)):
            corpora[name]["path_" + side] = path = "%s.%s.tmp" % (name, side)
            _protocol.write_lines(path, (pair[index] for pair in pairs))
        counts = collections.Counter(token for pair in train for token in pair[index].split())
        flags[side + "_vocab"] = path = "counts.%s.tmp" % side
        _protocol.write_lines(path, ("%s\t%d" % entry for entry in counts.most_common()))
    return {**flags, "data": json.dumps(corpora)}


def _options(values: "dict[str, Any]") -> Any:
    from onmt.opts import train_opts
    from onmt.utils.parse import ArgumentParser

    parser = ArgumentParser(prog="onmt_train")
    train_opts(parser)
    with _refusals():
        opt = parser.parse_args(_calling.words(values, parser, "-"))
        ArgumentParser.validate_train_opts(opt)
        ArgumentParser.update_model_opts(opt)
        ArgumentParser.validate_model_opts(opt)
        ArgumentParser.validate_prepare_opts(opt)
    return opt


def _vectors(folder: str, side: str) -> "tuple[dict[str, int], Any]":
    """What the stage `embed` made for one side: the row of each word, and the matrix."""
    import numpy

    words = _protocol.read_lines(os.path.join(folder, SIDES[side] + ".words"))
    matrix = numpy.load(os.path.join(folder, SIDES[side] + ".npy"), mmap_mode="r")
    return {word: row for row, word in enumerate(words)}, matrix


def _start_from_vectors(model: Any, fields: Any, folder: str) -> None:
    """OpenNMT's own loader sets <unk> and <s> to zero. Here a token with no vector keeps its random one."""
    import torch

    for side, part in zip(SIDES, (model.encoder, model.decoder)):
        rows, matrix = _vectors(folder, side)
        table, tokens = part.embeddings.word_lut.weight.data, fields[side].base_field.vocab.itos
        known = [index for index, token in enumerate(tokens) if token in rows]
        table[known] = torch.tensor(matrix[[rows[tokens[index]] for index in known]]).to(table)


def _fit(
    job: "dict[str, Any]", opt: Any, per_epoch: int, checkpoints: "list[dict[str, Any]]"
) -> "dict[str, Any]":
    from onmt.inputters.dynamic_iterator import build_dynamic_dataset_iter
    from onmt.inputters.fields import build_dynamic_fields
    from onmt.inputters.inputter import IterOnDevice
    from onmt.model_builder import build_model
    from onmt.models.model_saver import build_model_saver, load_checkpoint
    from onmt.trainer import build_trainer
    from onmt.transforms import get_specials, get_transforms_cls
    from onmt.utils.optimizers import Optimizer

    settings, device = job["settings"], 0 if opt.gpu_ranks else -1
    done = checkpoints[-1]["checkpoint"] if checkpoints else 0
    _calling.seed_everything(settings["seed"], _INITIAL)
    earlier = load_checkpoint(opt.train_from)
    transforms = get_transforms_cls(opt._all_transform)
    specials = get_specials(opt, transforms)
    fields = earlier["vocab"] if earlier else build_dynamic_fields(opt, specials["src"], specials["tgt"])
    with _refusals():
        model = build_model(opt, opt, fields, earlier)
    if "embed" in job["inputs"] and not earlier:
        _start_from_vectors(model, fields, job["inputs"]["embed"])
    optimiser = Optimizer.from_opt(model, opt, checkpoint=earlier)
    saver = build_model_saver(opt, opt, model, fields, optimiser)
    trainer = build_trainer(opt, device, model, fields, optimiser, model_saver=saver)

    def read(is_train: bool) -> Any:
        return IterOnDevice(build_dynamic_dataset_iter(fields, transforms, opt, is_train), device)

    def shuffled() -> Iterator[Any]:
        for epoch in itertools.count(done // per_epoch):
            _calling.seed_everything(settings["seed"], _EPOCH, epoch)
            yield from itertools.islice(read(True), max(done - epoch * per_epoch, 0), per_epoch)

    batches = shuffled()
    for stop in _calling.stops(opt.train_steps, settings.get("checkpoint_interval", per_epoch), done):
        if _checkpoints.stalled(job, checkpoints):
            break
        trainer.train(batches, stop, save_checkpoint_steps=0)  # it saves when it stops
        perplexity = trainer.validate(read(False), trainer.moving_average).ppl()
        print("Update %d, epoch %.2f: dev perplexity %g" % (stop, stop / per_epoch, perplexity), flush=True)
        checkpoints.append({"checkpoint": stop, "dev_perplexity": perplexity})
        _checkpoints.note(job, checkpoints)
    return {"parameters": sum(tensor.numel() for tensor in model.parameters()), "resumed": bool(done)}


def train(job: "dict[str, Any]") -> "dict[str, Any]":
    from onmt.utils.logging import init_logger

    settings = job["settings"]
    _calling.prepare_torch(settings)
    init_logger()
    pairs, dev, checkpoints = _usable(job), _calling.pairs(job, "dev"), _checkpoints.begin(job)
    per_epoch = math.ceil(len(pairs) / settings.get("batch_sentences", 64))
    values = {
        "save_model": "model/checkpoint",
        "train_steps": min(settings.get("epochs", math.inf) * per_epoch, settings.get("updates", math.inf)),
        "bucket_size": len(pairs),  # a bucket is what is shuffled, so it is made the whole corpus
        "batch_size": 64,
    }
    if "decay" in settings:
        values.update(start_decay_steps=settings["decay_after"] * per_epoch + 1, decay_steps=per_epoch)
    if settings["device"] == "cuda":
        values["gpu_ranks"] = [0]
    if checkpoints:
        values["train_from"] = "model/checkpoint_step_%d.pt" % checkpoints[-1]["checkpoint"]
    values.update(_calling.flag_values(settings, TRAIN_FLAGS))
    if "embed" in job["inputs"]:
        values["word_vec_size"] = _vectors(job["inputs"]["embed"], "src")[1].shape[1]
    inputs = {name: os.path.abspath(path) for name, path in job["inputs"].items()}
    with _inside(job["folder"]):
        opt = _options({**values, **_write_text(pairs, dev)})
        details = _fit({**job, "folder": ".", "inputs": inputs}, opt, per_epoch, checkpoints)
        for name in os.listdir("."):
            if name.endswith(".tmp"):
                os.remove(name)
    return {**details, "checkpoints": _checkpoints.record(job, checkpoints), "pairs": len(pairs)}


def decode(job: "dict[str, Any]", checkpoint: int) -> "list[str]":
    from onmt.opts import translate_opts
    from onmt.translate.translator import build_translator
    from onmt.utils.parse import ArgumentParser

    settings = job["settings"]
    _calling.prepare_torch(settings)
    _calling.seed_everything(settings["seed"])
    values = {
        "model": os.path.join(job["inputs"]["model"], "checkpoint_step_%d.pt" % checkpoint),
        "src": job["inputs"]["source"],
        "gpu": 0 if settings["device"] == "cuda" else -1,
        **_calling.flag_values(settings, TRANSLATE_FLAGS),
    }
    parser = ArgumentParser(prog="onmt_translate")
    translate_opts(parser)
    with _refusals():
        opt = parser.parse_args(_calling.words(values, parser, "-"))
        translator = build_translator(opt, report_score=False, out_file=io.StringIO())
    lines = _calling.respaced(job["inputs"]["source"])
    text = [line.encode("utf-8") for line in lines if line]  # its encoder fails on an empty line
    beams = iter(translator.translate(text, batch_size=settings["batch_size"])[1] if text else [])
    return [next(beams)[-1] if line else "" for line in lines]


if __name__ == "__main__":
    _protocol.main({"train": train, "predict": _checkpoints.predictor(decode)}, modules=["torch", "numpy"])
