"""How many states a hidden variable has, and whether the data can identify it."""

import math
from dataclasses import replace

from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.data.table import Table
from webbamt.core.learning.em.parameters import e_step, m_step
from webbamt.core.learning.em.structural import EmRun, structural_em
from webbamt.core.learning.knowledge import Knowledge

MAX_STATES = 12
"""It bounds the search, in which each further state is another run of EM."""
_ITERATIONS_WITHOUT = 10
"""EM without a hidden variable has only the blanks left to settle, and converges quickly."""


def em_with_state_search(source: Table, options: LearnOptions, progress: Progress) -> EmRun:
    """EM, with one more state for each `auto` variable in turn for as long as the BIC rises."""
    open_names = [name for name, states in options.hidden.items() if states == "auto"]
    tries = 0

    def attempt(counts: dict[str, int]) -> EmRun:
        nonlocal tries
        span = (1 - 0.75**tries, 1 - 0.75 ** (tries + 1)) if open_names else (0, 1)
        tries += 1
        knowledge = Knowledge.of(
            source.schema, options.model_copy(update={"hidden": options.hidden | counts})
        )
        return structural_em(knowledge.arrange(source), knowledge, portion(progress, *span))

    counts = dict.fromkeys(open_names, 2)
    best = attempt(counts)
    for name in open_names:
        while counts[name] < MAX_STATES:
            larger = attempt(counts | {name: counts[name] + 1})
            if larger.bic <= best.bic:
                break
            best, counts[name] = larger, counts[name] + 1
    return best


def identifiability_notes(run: EmRun) -> list[str]:
    """A note for each hidden variable that the data do not identify."""
    found = ((run.network.schema[node].name, _unidentified(run, node)) for node in run.knowledge.hidden)
    return [
        f"The data cannot identify the hidden variable {name!r}: {reason}. Other values fit as well, so "
        "do not rely on these. Fix a table that you know, use fewer states, or attach more columns."
        for name, reason in found
        if reason
    ]


def _unidentified(run: EmRun, node: int) -> str | None:
    """Why the data do not identify a hidden variable, or None."""
    network, knowledge = run.network, run.knowledge
    below = network.children[node]
    if not below:
        return "no column depends on it"
    family = [j for j in (node, *below) if j not in knowledge.fixed]
    around = {parent for j in (node, *below) for parent in network.graph[j]} - {node, *below}
    if all(network.schema[j].categorical and not network.schema[j].hidden for j in (*below, *around)):
        unknowns = sum(network.conditionals[j].parameter_count for j in family)
        shown = (math.prod(network.schema[j].size for j in below) - 1) * math.prod(
            network.schema[j].size for j in around
        )
        if unknowns > shown:
            return f"its tables have {unknowns} free numbers, and the columns around it show only {shown}"
    if len(family) > len(below) and _without(run, node).bic >= run.bic:
        return "the rows are explained as well without it"
    return None


def _without(run: EmRun, node: int) -> EmRun:
    """The run with the variable cut off from every other."""
    graph = tuple(
        () if j == node else tuple(p for p in parents if p != node)
        for j, parents in enumerate(run.network.graph)
    )
    completed = e_step(run.network, run.data.table, run.knowledge.options.seed).table
    network = m_step(completed, graph, run.knowledge, run.network)
    return replace(run, network=network, trace=()).iterated(silent, _ITERATIONS_WITHOUT)
