"""How the rules on cells that change later go through a task's columns and report them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from schemalint.model.finding import Basis, Finding, Severity
from schemalint.model.schema import ColumnRef, Mechanism
from schemalint.rules.reasoning import remedies
from schemalint.rules.reasoning.context import Context, Suspicion
from schemalint.rules.reasoning.conventions import convention_note, conventions
from schemalint.rules.reasoning.lineage import Chain, describe
from schemalint.rules.reasoning.reading import Reading

Suspect = Callable[[Reading, ColumnRef], Suspicion | None]


def report_late_cells(
    context: Context,
    rule: str,
    suspect: Suspect,
    declared: Mapping[ColumnRef, Suspicion] | None = None,
) -> Iterator[Finding]:
    """The suspects, with all that is computed from them. A convention is one finding."""
    cases = dict(declared or {})
    for ref in context.visible_suspects():
        is_checked = context.is_timed or ref.table == context.entity.name
        if is_checked and ref not in cases and (suspicion := suspect(context, ref)):
            cases[ref] = suspicion
    cases |= _computed_from(context, cases)

    shared = conventions(context)
    followers = defaultdict(list)
    for ref, suspicion in cases.items():
        if not context.may_be_seen(ref):
            continue
        is_apart = ref.table == context.entity.name or suspicion.basis == Basis.DECLARATION
        if ref.column in shared and not is_apart:
            followers[ref.column].append(ref)
        else:
            yield context.report(rule, suspicion, ref)
    for name, refs in followers.items():
        yield context.report(rule, convention_note(name, shared[name], len(refs)), *refs)


def _computed_from(
    context: Context, cases: dict[ColumnRef, Suspicion]
) -> dict[ColumnRef, Suspicion]:
    """A column that follows its inputs is as late as those are."""
    found: dict[ColumnRef, Suspicion] = {}
    for source, case in cases.items():
        for ref, chain in context.lineage.downstream(source).items():
            known = found.get(ref) or cases.get(ref)
            if _follows(source, chain) and (known is None or known.severity < case.severity):
                claim = f"is computed from {source}, which {case.claim}"
                evidence = f"{describe(source, chain)}."
                remedy = remedies.drop(ref) if case.severity else remedies.review(ref)
                # A chain is no surer than the case that it starts from.
                basis = Basis.LINEAGE if case.severity == Severity.ERROR else case.basis
                found[ref] = Suspicion(case.severity, claim, basis, evidence, remedy)
    return found


def _follows(source: ColumnRef, chain: Chain) -> bool:
    """Whether a change is passed along. What a trigger copies into another, new row stays put."""
    for link in chain:
        is_same_row = link.column.table == source.table and not link.aggregates
        if link.mechanism == Mechanism.TRIGGER and not (link.rewrites or is_same_row):
            return False
        source = link.column
    return True
