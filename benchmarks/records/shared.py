"""Records whose files belong to their providers, and are read from a folder that you name.

Wells: the Groundwater Time Series Modelling Challenge (Collenteur et al., 2024) and the first
example of Pastas. Rivers: hydromad (Commonwealth of Australia). Water quality: USGS samples, from
EGRET. Salamanders: Price et al. (2016), from glmmTMB. Mites: Borcard and Legendre (1994), from
vegan. Meuse: Burrough and McDonnell (1998), from sp.
"""

from functools import partial

import pandas as pd

import ocwprune as op
from benchmarks.records.record import Record, every_fourth
from benchmarks.records.water import river, well

_HABITAT = 5  # the leading columns of the mites' table


def _well(path, end, rain, evaporation, *others):
    table = op.read_table(path)[[rain, evaporation, *others, "head"]]
    table = table.rename(columns={rain: "rain", evaporation: "evaporation"})
    return well(table, table.index > end)


def _river(path, end):
    table = op.read_table(path).rename(columns={"P": "rain", "E": "temperature", "Q": "flow"})
    return river(table, table.index.year > end, latitude=-35.4)


def _quality(path):
    """Non-detects stand at their limit."""
    table = op.read_table(path)[["Q", "conc"]]
    options = {"means": {"Q": [7, 30, 365]}}
    return Record("series", table, "conc", table.index.year % 4 == 3, options)


def _salamanders(path):
    table = pd.read_csv(path)
    options = {"site": "site", "family": "count", "ordered": False}
    return Record("survey", table, "count", every_fourth(table["site"]), options)


def _mite(path, species):
    table = pd.read_csv(path)
    table = table[[*table.columns[:_HABITAT], species]]
    return Record("survey", table, species, every_fourth(table.index), {"ordered": False})


def _meuse(path):
    table = pd.read_csv(path)
    options = {"ordered": False, "categorical": ["ffreq", "soil"]}
    return Record("survey", table, "zinc", every_fourth(table.index), options)


def in_folder(folder):
    """Return a function that reads each record, by its name."""
    readers = {
        "well_netherlands": (_well, "2015-09-10", "rr", "et"),
        "well_usa": (_well, "2016-12-26", "PRCP", "ET", "Stage_m"),
        "well_fortnightly": (_well, "2005-12-31", "rain", "evap"),
        "river_cotter": (_river, 1977),
        "river_queanbeyan": (_river, 1981),
        "quality_choptank": (_quality,),
        "quality_arkansas": (_quality,),
        "salamanders": (_salamanders,),
        "meuse": (_meuse,),
    }
    found = {
        name: partial(read, folder / f"{name}.csv", *details)
        for name, (read, *details) in readers.items()
    }
    species = pd.read_csv(folder / "mites.csv", nrows=0).columns[_HABITAT:]
    return found | {f"mites/{each}": partial(_mite, folder / "mites.csv", each) for each in species}
