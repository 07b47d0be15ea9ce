"""The candidates that every river gets, and every well. The target's past is never one."""

from benchmarks.records.record import Record

_WARM_UP = 365  # days whose flow is neither fitted nor scored


def river(table, held_out, latitude, mm_per_unit=1.0):
    """`table` has `rain`, `flow`, and `temperature` or `evaporation`."""
    drivers = table.columns.drop("flow")
    options = {"lags": {"rain": 5}, "means": dict.fromkeys(drivers, (7, 14, 30, 90, 180))}
    table = table.assign(flow=table["flow"].iloc[_WARM_UP:] * mm_per_unit)
    return Record("river", table, "flow", held_out, options, {"latitude": latitude})


def well(table, held_out):
    """`table` has `rain`, `evaporation`, `head` and any further stresses."""
    means = dict.fromkeys(table.columns.drop("head"), (7, 30, 90, 180, 365))
    return Record("well", table, "head", held_out, {"means": means})
