"""`hvtag annotate`: tag files."""

import time
from collections.abc import Iterable
from contextlib import closing, nullcontext
from os import PathLike, fspath
from typing import Any

from hvtag.bundle import Bundle, open_bundle
from hvtag.columns import Column, added_columns
from hvtag.errors import InputError, UsageError
from hvtag.options import AnyPath, Options, parse_options
from hvtag.running.arrivals import is_done, still_being_written
from hvtag.running.assignment import Assignment
from hvtag.running.folder import OutputFolder
from hvtag.running.outputs import FileOutput, Output, StreamOutput
from hvtag.running.pipeline import progress_bar, run_all
from hvtag.running.plan import Job, make_plan
from hvtag.running.record import describe_run
from hvtag.running.summary import Summary
from hvtag.running.workers import LocalWorkers, Workers


def annotate(
    inputs: AnyPath | Iterable[AnyPath], output: AnyPath | None = None, **options: Any
) -> Summary:
    """Add value, category and presence columns to files, folders or standard input ("-").

    `options` are those of `hvtag annotate`, named as in `hvtag.Options`. Raises `HvtagError` if
    no input could be tagged; if only some fail, the summary lists them.
    """
    started = time.monotonic()
    paths = [inputs] if isinstance(inputs, str | PathLike) else list(inputs)
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise UsageError("annotate takes paths; see annotate_texts and annotate_frame")
    chosen = parse_options(options)
    plan = make_plan([fspath(path) for path in paths], fspath(output) if output else None, chosen)
    bundle = open_bundle(chosen.model)
    chosen = bundle.complete(chosen)
    columns = added_columns(bundle.rules(chosen.mode), chosen)
    summary = Summary(failed=dict(plan.refused))

    folder = OutputFolder(plan.folder) if plan.folder else None
    with folder.held(chosen) if folder else nullcontext():
        jobs = plan.jobs
        if folder:
            folder.require(model=bundle.id, **chosen.meaning())
            jobs = _due(jobs, chosen, summary)
        if jobs:
            _run(jobs, folder, bundle, columns, chosen, summary)
        if folder:
            folder.even_out_schemas()

    if summary.failed and not (summary.done or summary.unchanged):
        errors = list(summary.failed.values())
        raise errors[0] if len(errors) == 1 else InputError("\n".join(map(str, errors)))
    summary.seconds = time.monotonic() - started
    return summary


def _due(jobs: list[Job], options: Options, summary: Summary) -> list[Job]:
    new = []
    for job in jobs:
        if is_done(job):
            summary.unchanged.append(job.sources[0].name)
        else:
            new.append(job)
    growing = {job.sources[0].name for job in still_being_written(new, options.settle)}
    summary.deferred += sorted(growing)
    return [job for job in new if job.sources[0].name not in growing]


def _run(
    jobs: list[Job],
    folder: OutputFolder | None,
    bundle: Bundle,
    columns: list[Column],
    options: Options,
    summary: Summary,
) -> None:
    def output_of(job: Job) -> Output:
        if job.destination.is_stream:
            return StreamOutput(job.destination, columns)
        return FileOutput(job.destination, columns, folder)

    stamps = [source.stamp() for job in jobs for source in job.sources]
    total_bytes = sum(stamp[0] for stamp in stamps if stamp) if all(stamps) else None
    with closing(_workers(bundle, options)) as workers:
        summary.device = workers.description
        record = describe_run(bundle, options, workers.device)
        if folder:
            splitter = {name: record.versions[name] for name in ("sentencex", "sentence_rules")}
            folder.require(precision=record.precision, **splitter)
        assignments = (Assignment(job, output_of(job), record, options, summary) for job in jobs)
        with progress_bar(total_bytes, options.quiet) as advance:
            run_all(assignments, workers, advance)


def _workers(bundle: Bundle, options: Options) -> Workers:
    if options.ray is None:
        return LocalWorkers(bundle, options)
    from hvtag.running.cluster import RayWorkers

    return RayWorkers(bundle, options)
