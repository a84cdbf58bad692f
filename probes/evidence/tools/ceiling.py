"""Whether a fit to parents' means leaves less unexplained than the luck in those means."""

from dataclasses import dataclass
from math import copysign, erfc, log, sqrt

import numpy as np

from schemalint.probes.cells import Floats
from schemalint.probes.evidence.tools.families import Parents
from schemalint.probes.lazy import lazy

_MOST_FOR_EIGENVALUES = 200
_PRIOR_DOF = 4  # how far a parent's own variance is drawn to the pooled one


@dataclass(frozen=True)
class Fit:
    """Weighted least squares. Were the design honest, `ratio` would be 1 or more, on average."""

    parents: Parents
    design: Floats
    weights: Floats

    @lazy
    def ratio(self) -> float:
        """What is left unexplained, as a share of the sampling noise."""
        basis = self._basis
        means = self.parents.mean * np.sqrt(self.weights)
        left = means - basis @ (basis.T @ means)
        expected = self.weights * self.parents.noise
        total = float(expected @ (1 - (basis**2).sum(1)))
        return float(left @ left) / total if total > 1e-9 * expected.sum() else 1.0

    def chance(self, luck: float = 1.0) -> float:
        """Of so low a ratio from an honest design, if that share of the noise is luck."""
        ratio = self.ratio / luck
        if ratio >= 1:
            return 1.0
        parents, basis = self.parents, self._basis
        # Variances from a few siblings look more unequal than they are.
        own = parents.noise * parents.size
        pooled = np.average(own, weights=parents.dof)
        steadied = (parents.dof * own + _PRIOR_DOF * pooled) / (parents.dof + _PRIOR_DOF)
        variances = self.weights * steadied / parents.size
        terms = basis.shape[1]
        if len(variances) <= _MOST_FOR_EIGENVALUES:
            rest = np.eye(len(variances)) - basis @ basis.T
            scales = np.linalg.eigvalsh(rest * variances @ rest)[terms:].clip(0)
        else:  # at worst, the fit takes up the noisiest parents
            scales = np.sort(variances)[:-terms]
        dof = variances.sum() ** 2 / (variances**2 / parents.dof).sum()
        return _ratio_below(max(ratio, 1e-9), scales / scales.sum(), dof)

    @lazy
    def _basis(self) -> Floats:
        weighted = self.design * np.sqrt(self.weights)[:, None]
        vectors, lengths, _ = np.linalg.svd(weighted, full_matrices=False)
        basis: Floats = vectors[:, lengths > 1e-9 * lengths[0]]
        return basis


def _ratio_below(ratio: float, scales: Floats, dof: float) -> float:
    """The chance that a weighted mean of squared normals, over a variance estimate, is so low.

    An F distribution with fewer degrees of freedom overstates this tail many times when the weights
    are unequal. This is the saddlepoint approximation, in its r* form.
    """
    weights, counts = np.append(scales, -ratio / dof), np.append(np.ones(len(scales)), dof)
    low, high = -dof / (2 * ratio), 0.0
    for _ in range(60):
        point = (low + high) / 2
        tilted = weights / (1 - 2 * point * weights)
        low, high = (low, point) if counts @ tilted > 0 else (point, high)
    w = copysign(sqrt(max(float(counts @ np.log1p(-2 * point * weights)), 0)), point)
    if w > -0.1:  # the formula is unstable at the centre
        return 0.5
    u = point * sqrt(2 * float(counts @ tilted**2))
    return erfc(-(w + log(u / w) / w) / sqrt(2)) / 2
