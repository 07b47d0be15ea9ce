import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import ocwprune as op
from ocwprune.selection.settings import OPTIONS


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    days = pd.date_range("2020-01-01", periods=200)
    X = pd.DataFrame(rng.normal(size=(200, 4)), days, ["rain", "°C", "wind", "y"])
    return X, X["rain"] - X["wind"] + rng.normal(0, 0.3, 200)


@pytest.mark.filterwarnings("ignore:.*too few to drop", "ignore:No features were selected")
@parametrize_with_checks([op.InputSelector(hidden=1, chains=1, warmup=200, iterations=1000)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_every_setting_is_a_parameter():
    assert set(OPTIONS) - op.InputSelector().get_params().keys() == {"seed", "transform"}


def test_a_pipeline_keeps_names_and_cross_validates_in_parallel(data):
    X, y = data
    pipeline = make_pipeline(op.InputSelector(random_state=1), LinearRegression())
    fitted = clone(pipeline).set_output(transform="pandas").fit(X, y)
    pd.testing.assert_frame_equal(fitted[0].transform(X), X[["rain", "wind"]])
    assert fitted[0].result_.selected == list(fitted[1].feature_names_in_)
    folds = KFold(2, shuffle=True, random_state=1)
    assert cross_val_score(pipeline, X, y, cv=folds, n_jobs=2, error_score="raise").min() > 0.9


def test_categories_gaps_and_a_text_target(data):
    X, y = data
    soil = np.random.default_rng(2).choice(["clay", "sand", "loam"], 200)
    X = X.assign(soil=pd.Categorical(soil), rain=X["rain"].mask(X["°C"] > 2))
    selector = op.InputSelector(random_state=1).fit(X, y + 2 * (soil == "sand"))
    assert list(selector.get_feature_names_out()) == ["rain", "wind", "soil"]
    selector.fit(data[0].to_numpy(), np.where(y > 0, "present", "absent"))
    assert list(selector.get_feature_names_out()) == ["x0", "x2"]
    with pytest.raises(op.DataError, match="one level with the rest"):
        selector.fit(data[0], soil)


def test_too_few_rows_keep_every_column(data):
    with pytest.warns(UserWarning, match="too few"):
        selector = op.InputSelector().fit(data[0][:10], data[1][:10])
    assert selector.support_.all() and selector.result_ is None


def test_without_scikit_learn_there_is_a_hint():
    script = "import sys; sys.modules['sklearn'] = None; import ocwprune as op; op.InputSelector"
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "ocwprune[sklearn]" in error.splitlines()[-1]
