"""Answering a question: the marginals of a posterior, with its errors and notes."""

import math
from collections.abc import Iterator

from webbamt.core.inference.engines import infer
from webbamt.core.inference.evidence import RULED_OUT, Evidence
from webbamt.core.inference.ida.ranges import ranges
from webbamt.core.inference.marginals import relative_error
from webbamt.core.inference.posterior import ROUGH, Posterior
from webbamt.core.inference.question import Answer, Question
from webbamt.core.network import Network


def answer(network: Network, question: Question) -> Answer:
    """The same question always gets the same answer."""
    evidence, schema = Evidence.of(network, question), network.schema
    targets = range(len(schema)) if question.targets is None else list(map(network.node, question.targets))
    posterior = infer(evidence, targets)
    marginals = posterior.marginals(targets)
    plausible = ranges(evidence, marginals)
    steps = [
        schema[node].step or 1
        for node, cell in evidence.observed.items()
        if not schema[node].categorical and cell != schema[node].absent
    ]
    log_density = posterior.log_evidence - sum(map(math.log, steps))
    return Answer(
        method="sampled" if posterior.draws else "exact",
        error=max(map(relative_error, marginals.values()), default=0.0) if posterior.draws else 0.0,
        draws=posterior.draws,
        log_evidence=log_density if evidence.observed or evidence.restrictions else 0.0,
        log_evidence_kind="density" if steps else "probability",
        log_evidence_error=posterior.log_evidence_error,
        marginals={schema[node].name: marginal for node, marginal in marginals.items()},
        ranges={schema[node].name: spread for node, spread in plausible.by_node.items()},
        unsettled_arcs=plausible.arcs,
        notes=(*plausible.notes, *_notes(posterior)),
    )


def _notes(posterior: Posterior) -> Iterator[str]:
    network = posterior.evidence.original
    for node in posterior.evidence.contradicted() if posterior.log_evidence < RULED_OUT else ():
        parents = ", ".join(repr(column.name) for column in network.parent_columns(node))
        yield (
            f"This evidence has a probability of next to zero: {network.schema[node].name!r} cannot have "
            f"that value given {parents}. Retract some of it."
        )
    if posterior.effective_error > ROUGH:
        yield "This answer is rough: the evidence is hard to sample from. See its sampling noise."
