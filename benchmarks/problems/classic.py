"""Twelve problems, most in the style of Galelli et al. (2014). They are not that study's files."""

from functools import partial

import numpy as np

from benchmarks.problems.parts import numbered, red, series


def ar1(rng):
    return series(rng, 500, lambda x, e: 0.9 * x[-1] + 0.866 * e, [1])


def ar9(rng, rows=400):
    return series(rng, rows, lambda x, e: 0.3 * x[-1] - 0.6 * x[-4] - 0.5 * x[-9] + e, [1, 4, 9])


def tar1(rng):
    return series(rng, 500, lambda x, e: (-0.9 if x[-3] <= 0 else 0.4) * x[-3] + 0.1 * e, [3])


def tar2(rng):
    def rule(x, e):
        return (-0.5 * x[-6] + 0.5 * x[-10] if x[-6] <= 0 else 0.8 * x[-10]) + 0.1 * e

    return series(rng, 500, rule, [6, 10])


def nl(rng):
    x = rng.normal(size=(15, 500))
    y = x[1] ** 2 + np.cos(x[5]) + 0.35 * np.sin(x[8]) + 0.2 * rng.normal(size=500)
    return numbered(x, y, [2, 6, 9])


def friedman(rng, inputs, rows=250):
    x = rng.random((inputs, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return numbered(x, y + rng.normal(size=rows), [1, 2, 3, 4, 5])


def product(rng):
    x = rng.normal(size=(12, 400))
    return numbered(x, x[0] * x[1] + 0.5 * x[2] + 0.5 * rng.normal(size=400), [1, 2, 3])


def decoy(rng):
    common, signal, blur, noise = rng.normal(size=(4, 200))
    x = [3 * common + signal / 2, 3 * common - signal / 2, signal + 0.5 * blur]
    return numbered(x, signal + 0.1 * noise, [1, 2])


def red_noise(rng):
    x = red(rng, (12, 500), 0.9)
    return numbered(x, x[0] + 0.7 * np.tanh(2 * x[1]) + 0.7 * red(rng, 500, 0.85), [1, 2])


def null(rng):
    return numbered(rng.normal(size=(15, 400)), rng.normal(size=400), [])


PROBLEMS = {
    "ar1": ar1,
    "ar9": ar9,
    "ar9_70": partial(ar9, rows=70),
    "tar1": tar1,
    "tar2": tar2,
    "nl": nl,
    "friedman10": partial(friedman, inputs=10),
    "friedman50": partial(friedman, inputs=50),
    "product": product,
    "decoy": decoy,
    "red_noise": red_noise,
    "null": null,
}
