"""Removal and recovery: the fewest findings whose removal brings the score back to clean."""

from collections.abc import Collection, Sequence
from functools import cache

from schemalint.model.measurement import Change, RemovalStep
from schemalint.probes.model.arms import Experiment
from schemalint.probes.model.encoder import Hidden

_SHARE_LEFT = 0.1  # of the gap to clean, for it to count as closed
_NEGLIGIBLE = 0.005


def smallest_removal(
    experiment: Experiment, groups: Sequence[Collection[Hidden]]
) -> list[RemovalStep]:
    """Remove groups in the order given until the gap closes, then put back those not needed.

    Taking the best single removal each time would stall on leaks that stand in for each other.
    """
    clean = experiment.scorer.score(experiment.clean)

    @cache
    def changes(removed: tuple[int, ...]) -> tuple[Change, Change]:
        arms = experiment.without([hidden for index in removed for hidden in groups[index]])
        effect = experiment.effect(arms)
        return effect.inflation, effect.production

    def gap(removed: tuple[int, ...]) -> float:
        """How far the farther arm is from clean, where that is more than chance."""
        return max(abs(change.value) * change.is_clear for change in changes(removed))

    tolerance = max(_SHARE_LEFT * gap(()), _NEGLIGIBLE)
    removed: tuple[int, ...] = ()
    while len(removed) < len(groups) and gap(removed) > tolerance:
        removed += (len(removed),)
    for index in reversed(removed[:-1]):
        fewer = tuple(other for other in removed if other != index)
        if gap(fewer) <= tolerance:
            removed = fewer

    matched = [clean + changes(removed[:count])[0].value for count in range(len(removed) + 1)]
    return [
        RemovalStep(
            columns=tuple(sorted({hidden.column for hidden in groups[index]})),
            score=after,
            cost=before - after,
            recovery=abs(matched[0] - clean) - abs(after - clean),
        )
        for index, before, after in zip(removed, matched, matched[1:], strict=False)
    ]
