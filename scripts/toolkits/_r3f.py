"""The loss of fine-tuning, and R3F's addition to it (Aghajanyan et al. 2021)."""

from typing import Any

IGNORED = -100  # the label of padding


def noise_like(embeddings: Any, kind: str, sigma: float) -> Any:
    import torch

    empty = torch.empty_like(embeddings)
    return empty.normal_(0, sigma) if kind == "normal" else empty.uniform_(-sigma, sigma)


def forward(model: Any, batch: "dict[str, Any]") -> Any:
    return model(**batch, use_cache=False) if batch["labels"].dim() > 1 else model(**batch)


def noised_logits(model: Any, batch: "dict[str, Any]", kind: str, sigma: float) -> Any:
    # A hook, because some models scale their embeddings only when they look them up themselves.
    def add_noise(module: Any, ids: Any, embeddings: Any) -> Any:
        hook.remove()  # the decoder may share this module, and its input stays clean
        return embeddings + noise_like(embeddings, kind, sigma)

    reader = model.base_model.get_encoder() if model.config.is_encoder_decoder else model
    hook = reader.get_input_embeddings().register_forward_hook(add_noise)
    return forward(model, batch).logits


def divergence(clean: Any, noised: Any, labels: Any) -> Any:
    """KL(p, q) + KL(q, p), summed over each target's tokens and averaged over the targets.

    That is the scale of fairseq's criterion, so a published λ carries over, but padding is left out. For
    numbers it is the squared difference, as between two normal distributions of variance 1.
    """
    if labels.is_floating_point():
        return (clean - noised).square().mean()
    p, q = (logits[labels != IGNORED].float().log_softmax(-1) for logits in (clean, noised))
    return ((p.exp() - q.exp()) * (p - q)).sum() / len(labels)


def loss(model: Any, batch: "dict[str, Any]", settings: "dict[str, Any]") -> Any:
    """Cross-entropy per target token, and with R3F λ times the divergence. Each pass has its own dropout."""
    from torch.nn.functional import cross_entropy

    labels, logits = batch["labels"], forward(model, batch).logits
    if labels.is_floating_point():
        task = (logits.flatten() - labels).square().mean()
    else:
        smoothing = settings["label_smoothing"]
        task = cross_entropy(
            logits.flatten(0, -2), labels.flatten(), ignore_index=IGNORED, label_smoothing=smoothing
        )
    if settings["objective"] == "plain":
        return task
    noised = noised_logits(model, batch, settings["r3f_noise"], settings["r3f_sigma"])
    return task + settings["r3f_lambda"] * divergence(logits, noised, labels)
