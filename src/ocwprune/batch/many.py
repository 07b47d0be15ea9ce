"""`select_many`: one recipe over many sites or targets."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib

from ocwprune.api import check_options
from ocwprune.batch import executors
from ocwprune.batch.folder import open_folder, site_path
from ocwprune.batch.job import Job, Reply, earlier_reply, run_job
from ocwprune.batch.outcome import BatchResult
from ocwprune.batch.sites import find_sites
from ocwprune.data.candidates import source_of
from ocwprune.data.options import DataOptions, as_names
from ocwprune.errors import SettingsError, require_whole
from ocwprune.progress import status_line


def select_many(
    data: Any,
    target: Any,
    *,
    by: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    reading: Mapping[str, Any] | None = None,
    client: Any = None,
    cores: int | None = None,
    seed: int | None = None,
    progress: bool = True,
    **options: Any,
) -> BatchResult:
    """Run `select` on each of many sites or targets. One that fails does not stop the rest.

    Parameters
    ----------
    data
        A list with a file, or a tuple of files to join, for each site; patterns such as
        `("met/{site}.csv", "flow/{site}.txt")`; a mapping of names to tables or files; or one
        table, Dataset or file, with `by` or several targets.
    target
        A column's name, or several. No target explains another, unless an option names it.
    by
        The column, index level or dimension that splits one record into sites.
    out
        A folder for each site's result. A rerun skips the sites that are there.
    overwrite
        Redo saved sites whose data or settings have changed. Otherwise they count as failures.
    reading
        Options of `read_table`. Its key "for_file" maps file name patterns to options of their own.
    client
        A Dask `Client` or a scheduler's address, to use in place of local processes.
    cores
        Local processes; one per core by default. With 1, the sites run in this process.
    seed
        Each site's seed comes from this and its name, so no executor or order changes a result.
    progress
        Show how many sites are done.
    **options
        Those of `select`.
    """
    data_options, settings = check_options(seed=seed, **options)
    if cores is not None:
        require_whole("cores", cores, 1, 1024)
    if target is None or not (targets := as_names(target)):
        raise SettingsError("There is no target. Name the column to explain, or several.")
    reading = {"missing": data_options.missing, "site": data_options.site, **(reading or {})}
    sites = find_sites(data, by, reading)
    folder = None if out is None else Path(out).expanduser().absolute()
    if folder:
        settings = replace(
            settings, seed=open_folder(folder, settings.seed, seed is not None, overwrite)
        )
    jobs = []
    for site, source in sites.items():
        for each in targets:
            name = f"{site}: {each}" if site and len(targets) > 1 else site or each
            others = _unwanted(targets, each, data_options)
            path = site_path(folder, name) if folder else None
            jobs.append(
                Job(name, source, each, others, reading, data_options, settings, path, overwrite)
            )
    replies = _run(jobs, client, cores or joblib.cpu_count(), progress)
    return BatchResult.of([replies[job.name] for job in jobs], settings.seed, folder)


def _unwanted(targets: tuple[str, ...], target: str, options: DataOptions) -> tuple[str, ...]:
    named = {source_of(name, targets) for name in (*(options.inputs or ()), *options.keep)}
    named = named.union([target], *options.columns_by_option().values())
    return tuple(name for name in targets if name not in named)


def _run(jobs: list[Job], client: Any, cores: int, progress: bool) -> dict[str, Reply]:
    replies = {}
    with status_line(progress) as say, closing(_replies(jobs, client, cores)) as stream:
        say(f"Starting {len(jobs):,} selections. The first run on a machine compiles the sampler.")
        for reply in stream:
            replies[reply.name] = reply
            state = "failed" if reply.cause else "already done" if reply.skipped else "done"
            say(f"{len(replies):,} of {len(jobs):,}: {reply.name} {state}")
    return replies


def _replies(jobs: list[Job], client: Any, cores: int) -> executors.Replies:
    """Start workers only for the sites that are left."""
    left = []
    for job in jobs:
        if reply := earlier_reply(job):
            yield reply
        else:
            left.append(job)
    if left and client is not None:
        yield from executors.on_cluster(left, client)
    elif (processes := min(cores, len(left))) > 1:
        yield from executors.in_local_processes(left, processes)
    else:
        yield from map(run_job, left)
