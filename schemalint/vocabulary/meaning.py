"""The meanings that a word can have. Each is a key of the word lists."""

from enum import StrEnum


class Meaning(StrEnum):
    # When a value is written.
    CREATION = "creation"  # as the row comes to exist: created, placed
    UPDATE = "update"  # whenever the row changes: updated, modified
    OUTCOME = "outcome"  # as the row's story goes on or ends: delivered, refund
    MILESTONE = "milestone"  # an outcome word that also names arrangements: delivery, end
    CURRENT = "current"  # overwritten to stay up to date: current, latest
    STATE = "state"  # a step in a life cycle: status, stage
    PLAN = "plan"  # ahead of what it describes: due, estimated
    TERMS = "terms"  # a plan word that also names a thing to which more can happen: policy, sla
    ACTUAL = "actual"  # what happened, as against the plan
    PRIOR = "prior"  # about an earlier period, or frozen at one moment: previous, initial
    BIOGRAPHY = "biography"  # a date in the life of the thing, not of its row: birth, founded
    LATER = "later"  # in a comment, after its row: "filled in once", "nightly"
    SEQUENCE = "sequence"  # in a comment, introduces the moment of writing: once, after
    FROZEN = "frozen"  # in a comment, with its row and never again: "at the time of"
    LOADING = "loading"  # as the row reaches the database: loaded, ingested
    CLOSING = "closing"  # as a history row is superseded: valid_to

    # What a value is.
    AGGREGATE = "aggregate"  # a fold of other rows: count, average
    AVERAGE = "average"  # an aggregate that is never a plain count: mean
    RATE = "rate"  # an aggregate word that also names prices and terms: rate, percent
    BOUND = "bound"  # an aggregate word that also names limits: min, max
    LIFETIME = "lifetime"  # a fold of all history, whatever the table: lifetime, reputation
    EXTREME = "extreme"  # one end of a series: first, last
    FEEDBACK = "feedback"  # what others add to a thing over time: views, likes
    RATING = "rating"  # one verdict, or the mean of many: rating, stars
    FLOW = "flow"  # a quantity that builds up: spent, revenue
    REPORT = "report"  # an account of what happened: reason, cause
    PLACE = "place"  # city, postcode
    TIME = "time"  # date, at
    DURATION = "duration"  # days, elapsed
    ELAPSED = "elapsed"  # how long the row's own event took, unlike an age or a tenure: duration
    FORM = "form"  # how a value is expressed rather than what it is about: flag, band, usd
    IDENTIFIER = "identifier"  # id, key
    POSITION = "position"  # where a row stood in an export: row_number
    PERIOD = "period"  # a span that a row sums up: month, daily
    START = "start"  # the beginning of a period: start, from
    FIRST = "first"  # an extreme that later rows do not overwrite: first, earliest
    REGION = "region"  # a state word that also names a part of a country: state
    DERIVED = "derived"  # in a comment, computed from something: "copy of"

    # What a table holds.
    EVENT = "event"  # things that happen: payment, visit
    PROCESS = "process"  # events that go on after their row is written: repair, stay
    JOURNAL = "journal"  # rows that are added and never changed: log, snapshot
    LOOKUP = "lookup"  # reference data: type, country
    PART = "part"  # rows saved with their parent: line, item

    PLAIN = "plain"  # no hint, but known, so that run-together names are cut in the right places
    FILLER = "filler"  # says nothing alone: is, of
