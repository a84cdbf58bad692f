"""What the rules can say of a schema that has no task."""

from schemalint.model.finding import Evidence, Finding, Severity
from schemalint.model.route import Route
from schemalint.model.schema import Schema
from schemalint.model.survey import Survey
from schemalint.rules.reasoning.late_cells import suspect_late_cell
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Vocabulary


def survey(schema: Schema, vocabulary: Vocabulary | None = None) -> Survey:
    reading = Reading(schema, vocabulary or Vocabulary.default())
    rule = "post-timestamp"
    return Survey(
        tuple(
            Finding(
                None,
                rule,
                Severity.NOTE,
                (ref,),
                Route(ref.table),
                f"{ref} {s.claim}.",
                s.remedy,
                (Evidence(rule, s.basis, s.evidence),),
                schema.column(ref).location,
            )
            for table in reading.stored_tables
            for ref in table.refs
            if not reading.is_clock(ref) and (s := suspect_late_cell(reading, ref))
        )
    )
