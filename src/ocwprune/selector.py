"""`select` as a scikit-learn feature selector."""

import warnings
from numbers import Integral
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd

from ocwprune.api import check_options, select
from ocwprune.data.limits import MIN_ROWS

try:
    from sklearn.base import BaseEstimator
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "InputSelector needs scikit-learn 1.6 or later: pip install 'ocwprune[sklearn]'"
    ) from error


class InputSelector(SelectorMixin, BaseEstimator):
    """Keep the columns that drive the target. No lags or calendar candidates are added.

    Parameters
    ----------
    method, alpha, keep, groups, family, hidden, activation, bound, sampler, chains, warmup,
    iterations, schedule, steps, subsample, permutations, categorical, circular, missing, ordered
        As for `select`. The columns of an array are named x0, x1, ...
    transforms
        `select`'s `transform`, a name which scikit-learn has taken.
    random_state
        A whole number is `select`'s seed. A `RandomState`, or None, draws one.
    n_jobs
        Threads: None is one, and -1 is one per core. The result does not depend on it.

    Attributes
    ----------
    support_
        Whether each column is kept.
    result_
        The `Result`, with the evidence. None if there were too few rows to drop any column.
    """

    def __init__(
        self,
        method: str = "effects",
        *,
        alpha: float = 0.05,
        keep: Any = None,
        groups: Any = None,
        family: str | None = None,
        transforms: Any = None,
        hidden: int | None = None,
        activation: str = "tanh",
        bound: float = 3.0,
        sampler: str = "metropolis",
        chains: int | None = None,
        warmup: int | None = None,
        iterations: int | None = None,
        schedule: Any = None,
        steps: int | None = None,
        subsample: int | None = None,
        permutations: int | None = None,
        categorical: Any = None,
        circular: Any = None,
        missing: Any = None,
        ordered: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.alpha = alpha
        self.keep = keep
        self.groups = groups
        self.family = family
        self.transforms = transforms
        self.hidden = hidden
        self.activation = activation
        self.bound = bound
        self.sampler = sampler
        self.chains = chains
        self.warmup = warmup
        self.iterations = iterations
        self.schedule = schedule
        self.steps = steps
        self.subsample = subsample
        self.permutations = permutations
        self.categorical = categorical
        self.circular = circular
        self.missing = missing
        self.ordered = ordered
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Select among the columns of `X`, whose rows pair with `y` by position."""
        options = self.get_params()
        options["transform"] = options.pop("transforms")
        cores, seed = (
            joblib.effective_n_jobs(options.pop("n_jobs") or 1),
            options.pop("random_state"),
        )
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        check_options(seed=seed, **options)
        table, target = self._table(X, y)
        if len(table) < MIN_ROWS:
            # One small fold should not end a cross-validation.
            warnings.warn(
                f"{len(table)} rows are too few to drop any column, so all are kept. Use at least "
                f"{MIN_ROWS}.",
                stacklevel=2,
            )
            self.result_, self.support_ = None, np.ones(table.shape[1], bool)
            return self
        result = select(
            table, target, seed=seed, progress=False, cores=cores, calendar=False, **options
        )
        self.result_, self.support_ = result, table.columns.isin(result.selected)
        return self

    def _table(self, X: Any, y: Any) -> tuple[pd.DataFrame, pd.Series]:
        # A DataFrame goes on as it is, so that its text and categories stay what they are.
        is_frame = isinstance(X, pd.DataFrame)
        validate_data(self, X, y, skip_check_array=True)
        if not is_frame:
            X = validate_data(self, X, ensure_all_finite="allow-nan")
        target = pd.Series(column_or_1d(y, warn=True), name=getattr(y, "name", None))
        check_consistent_length(X, target)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        # The index is dropped, since a splitter may shuffle or repeat its dates.
        table = pd.DataFrame(X).set_axis(names, axis=1).reset_index(drop=True)
        return table, target

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
