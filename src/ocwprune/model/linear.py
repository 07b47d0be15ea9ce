"""Least-squares helpers on series stored as (series, rows)."""

import numpy as np
from scipy.linalg import lapack


def orthonormal(series: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the series' span, leaving out those that add nothing."""
    gram = series @ series.T
    length = np.sqrt(np.diag(gram)) + 1e-150
    root, order, rank, _ = lapack.dpstrf(gram / length / length[:, None], tol=1e-9, lower=1)
    mixing = np.zeros((rank, len(series)))
    mixing[:, order[:rank] - 1] = np.tril(lapack.dtrtri(root[:rank, :rank], lower=1)[0])
    return (mixing / length) @ series
