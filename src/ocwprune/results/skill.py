"""The scores by which hydrologists judge a prediction."""

import numpy as np


def skill(observed: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Return the NSE, the KGE of 2009 and the RMSE, with NaN for one that is undefined."""
    error = np.mean((predicted - observed) ** 2)
    spread, level = observed.std(), observed.mean()
    nse = 1 - error / spread**2 if np.ptp(observed) else np.nan
    kge = np.nan
    # KGE divides by the observed mean, which is only noise for an anomaly or a standardised series.
    if np.ptp(observed) and np.ptp(predicted) and abs(level) > 2 * spread / np.sqrt(observed.size):
        parts = np.corrcoef(observed, predicted)[0, 1], predicted.std() / spread
        kge = 1 - float(np.linalg.norm(np.array([*parts, predicted.mean() / level]) - 1))
    return {"NSE": float(nse), "KGE": kge, "RMSE": float(np.sqrt(error))}
