"""The remedies that several rules give."""

from schemalint.model.finding import Action, Remedy
from schemalint.model.schema import ColumnRef


def mask(ref: ColumnRef) -> Remedy:
    return Remedy(Action.MASK, f"Mask {ref} on the predicted row and on every row tied with it.")


def drop(ref: ColumnRef) -> Remedy:
    return Remedy(Action.DROP, f"Drop {ref} from the model's input.")


def recompute(ref: ColumnRef) -> Remedy:
    return Remedy(Action.RECOMPUTE, f"Recompute {ref} as of the prediction time, or drop it.")


def review(ref: ColumnRef) -> Remedy:
    return Remedy(Action.REVIEW, f"Find out when {ref} is written; declare it known or not known.")
