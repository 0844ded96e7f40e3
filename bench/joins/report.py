"""Turns saved results into the tables and the charts in docs/."""

import re
from itertools import groupby
from pathlib import Path

from dense import SEARCHES, SGEMM, THRESHOLD
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from results import Result, Suite

HEADER = (
    "| Job | Engine | Seconds (range) | First run | Ratio | Recall | Shuffle MB | Peak MB | Note |\n"
    "|---|---|---|---|---|---|---|---|---|"
)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}" if value < 10 else f"{value:.1f}"


def _spread(result: Result) -> str:
    return f" ({_number(min(result.seconds))}-{_number(max(result.seconds))})" if len(result.seconds) > 1 else ""


def _line(result: Result, base: Result) -> str:
    cells = (
        result.job if result is base else "",
        result.engine.replace("<", "\\<"),
        _number(result.median) + _spread(result),
        _number(result.first),
        "" if result is base else f"{_number(result.median / base.median)}x",
        "" if result.recall is None else f"{result.recall:.3f}",
        "" if result.shuffle_bytes is None else f"{result.shuffle_bytes / 1e6:,.1f}" if result.shuffle_bytes else "0",
        f"{result.peak_mb:,}",
        f"scaled from {result.share:.1%} of the queries" if result.share < 1 else result.note,
    )
    return f"| {' | '.join(cells)} |"


def table(suite: Suite) -> str:
    """Each ratio is a line's time over that of the first line of its job."""
    lines = [f"On {suite.machine}:\n", HEADER]
    for _, group in groupby(suite.results, lambda result: result.job):
        job = list(group)
        lines += [_line(result, job[0]) for result in job]
    return "\n".join(lines)


def against_sgemm(suite: Suite) -> str:
    """A line for each workload. Each ratio is the faster of sgemm's runs over our warm time."""
    jobs = {job: {r.engine: r for r in group} for job, group in groupby(suite.results, lambda result: result.job)}
    header = ["Data", "sgemm", "Threshold", "Threshold join", "Its first run", *SEARCHES]
    lines = [header, ["---"] * len(header)]
    for job, results in jobs.items():
        sgemm, join = min([results[SGEMM].first, *results[SGEMM].seconds]), results[THRESHOLD]
        first = f"{_number(join.first)} s, {join.first / join.median:.1f}x warm"
        searches = [_against(results[engine], sgemm) if engine in results else "" for engine in SEARCHES]
        lines.append([job.replace("_", "-"), f"{_number(sgemm)} s", join.note, _against(join, sgemm), first, *searches])
    kernels = next(iter(jobs.values()))[SGEMM].note
    return "\n".join([f"On {suite.machine}, with {kernels}:\n", *(f"| {' | '.join(line)} |" for line in lines)])


def _against(result: Result, sgemm: float) -> str:
    recall = f" at {result.recall:.3f}" if result.engine.startswith("APPROX") else ""
    return f"{_number(result.median)} s{_spread(result)}, **{sgemm / result.median:.1f}x**{recall}"


def publish(name: str, text: str, docs: Path) -> None:
    """Replaces a suite's table in whichever page has its two marks."""
    marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    for page in docs.glob("*.md"):
        page.write_text(marked.sub(lambda marks: f"{marks[1]}{text}\n{marks[2]}", page.read_text()))


def recall_chart(results: list[Result], file: Path) -> None:
    figure = Figure(figsize=(6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for engine, group in groupby(results, lambda result: result.engine.partition(",")[0]):
        points = sorted((result.recall or 0, result.median) for result in group)
        axes.plot(*zip(*points, strict=True), marker="o", label=engine)
    axes.set(title=results[0].job, xlabel="measured recall", ylabel="seconds", ylim=0)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=110)


def rows_chart(suite: Suite, file: Path) -> None:
    """A line for each engine through its measured sizes, labelled with its recall at the largest of them."""
    figure = Figure(figsize=(7, 3.9), layout="constrained")
    axes = figure.subplots()
    for number, engine in enumerate(dict.fromkeys(result.engine for result in suite.results)):
        line = [result for result in suite.results if result.engine == engine]
        rows, seconds, ours = [result.rows or 0 for result in line], [result.median for result in line], number == 0
        label = f"{engine}, exact" if ours else f"{engine}, recall {line[-1].recall:.2f}"
        axes.loglog(rows, seconds, marker="osD^"[number % 4], linewidth=2.5 if ours else 1.2, label=label)
    axes.set(title=f"Deduplicating texts on {suite.machine}", xlabel="texts", ylabel="seconds")
    for axis, form in ((axes.xaxis, "{x:,.0f}"), (axes.yaxis, "{x:g}")):
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter(StrMethodFormatter(form))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=110)
