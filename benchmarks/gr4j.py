"""GR4J (Perrin et al., 2003), with degree-day snow and the evaporation of Oudin et al. (2005)."""

import numba
import numpy as np
from scipy import optimize

# Soil store, exchange, routing store, time base, melt a degree-day and freezing point.
_BOUNDS = [(10, 3000), (-10, 10), (1, 1000), (0.5, 10), (0.5, 8), (-3, 3)]


def calibrated_flow(table, observed, latitude):
    """Fit root flows in mm a day where `observed` is known, and return the flow of every day."""
    rain, known = table["rain"].to_numpy(), np.isfinite(observed)
    if "temperature" in table:
        warmth = table["temperature"].to_numpy()
        demand = _oudin(table.index.dayofyear.to_numpy(), warmth, latitude)
    else:
        warmth, demand = np.full(rain.size, 20.0), table["evaporation"].to_numpy()

    def flow(parameters):
        return _simulate(rain, warmth, demand, *parameters)

    def misfit(parameters):
        return np.sum((np.sqrt(flow(parameters)[known]) - np.sqrt(observed[known])) ** 2)

    return flow(optimize.differential_evolution(misfit, _BOUNDS, popsize=8, maxiter=60, rng=0).x)


def _oudin(day, temperature, latitude):
    angle, phi = 2 * np.pi * day / 365, np.radians(latitude)
    tilt = 0.409 * np.sin(angle - 1.39)
    sunset = np.arccos(np.clip(-np.tan(phi) * np.tan(tilt), -1, 1))
    height = sunset * np.sin(phi) * np.sin(tilt) + np.cos(phi) * np.cos(tilt) * np.sin(sunset)
    radiation = 37.6 * (1 + 0.033 * np.cos(angle)) * height  # FAO 56, equation 21
    return radiation / 2.45 * np.maximum(temperature + 5, 0) / 100


@numba.njit
def _simulate(rain, warmth, demand, capacity, exchange, routing, base, melting, freezing):
    supply, snow, soil = np.empty(rain.size), 0.0, capacity / 2
    for day in range(rain.size):
        falls = rain[day] if warmth[day] < freezing else 0.0
        melt = min(snow, melting * max(warmth[day] - freezing, 0.0))
        snow += falls - melt
        net, full = rain[day] - falls + melt - demand[day], soil / capacity
        rate = np.tanh(abs(net) / capacity)
        if net > 0:
            taken = capacity * (1 - full**2) * rate / (1 + full * rate)
        else:
            taken = -soil * (2 - full) * rate / (1 + (1 - full) * rate)
        soil += taken
        seeps = soil * (1 - (1 + (4 / 9 * soil / capacity) ** 4) ** -0.25)
        soil -= seeps
        supply[day] = seeps + (net - taken if net > 0 else 0.0)

    time = np.arange(22) / base
    one = np.minimum(time, 1.0) ** 2.5
    two = np.where(time < 1, one / 2, 1 - np.maximum(2 - time, 0.0) ** 2.5 / 2)
    slow, quick = np.convolve(supply, np.diff(one)), np.convolve(supply, np.diff(two))
    flow, store = np.empty(rain.size), routing / 2
    for day in range(rain.size):
        gained = exchange * (store / routing) ** 3.5
        store = max(store + 0.9 * slow[day] + gained, 0.0)
        out = store * (1 - (1 + (store / routing) ** 4) ** -0.25)
        store -= out
        flow[day] = out + max(0.1 * quick[day] + gained, 0.0)
    return flow
