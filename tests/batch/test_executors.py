import subprocess
import sys

import distributed
import pandas as pd
import pytest

import ocwprune as op

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

# A table that kills the worker that opens it: once if it has a `marker` to leave, else every time.
FATAL = """
import os, pathlib, signal
import pandas as pd

def fatal(table, marker=None):
    parent = os.getpid()

    class Fatal(pd.DataFrame):
        def drop(self, **which):
            if os.getpid() != parent and not (marker and os.path.exists(marker)):
                if marker:
                    pathlib.Path(marker).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return pd.DataFrame(self).drop(**which)

    return Fatal(table)
"""


def test_an_unguarded_script_survives_dying_workers(tables, recipe, reference, tmp_path):
    for number, table in enumerate(tables.values()):
        table.to_parquet(tmp_path / f"{number}.parquet")
    script = f"""{FATAL}
import ocwprune as op
sites = {{name: pd.read_parquet(f"{{k}}.parquet") for k, name in enumerate({list(tables)})}}
assert op.select(sites["a"], "Q", seed=1, calendar=False).selected == ["rain"]
sites |= {{"a": fatal(sites["a"], "killed"), "doomed": fatal(sites["a"])}}
batch = op.select_many(sites, "Q", **{recipe | {"cores": 2}})
batch.table.to_parquet("table.parquet")
print(batch.failures)
"""
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=600
    )
    assert done.stdout.startswith("{'doomed': 'Its worker process died"), done.stderr
    assert (tmp_path / "killed").exists()
    found = pd.read_parquet(tmp_path / "table.parquet")
    pd.testing.assert_frame_equal(found, reference.table, check_exact=True)


def test_a_cluster_survives_a_killed_worker(tables, recipe, reference, tmp_path):
    exec(FATAL, made := {"__name__": "__main__"})
    sites = tables | {"a": made["fatal"](tables["a"], str(tmp_path / "killed"))}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        found = op.select_many(sites, "Q", client=client, out=tmp_path / "out", **recipe)
        again = op.select_many(
            tables, "Q", client=cluster.scheduler_address, out=tmp_path / "out", **recipe
        )
    assert (tmp_path / "killed").exists() and not found.failures
    pd.testing.assert_frame_equal(found.table, reference.table, check_exact=True)
    assert again.skipped == list(tables)
