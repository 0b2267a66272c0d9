"""Read a raw trace from a WFDB record or from a table of time, heart rate and contractions."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gravida.ctg.trace import HIGHEST_BPM, LOWEST_BPM, Floats, Trace
from gravida.errors import InputError
from gravida.tables import Table, parse_number, squash

MAX_HOURS = 48
MAX_SAMPLES = 2_000_000
# Seconds between samples. Any slower hides variability.
SHORTEST_STEP, LONGEST_STEP = 0.04, 2.0

CHANNELS = {
    "heart_rate": (
        *("FHR", "FHR1", "HR", "HR1", "bpm", "FCF", "RCF"),
        *("fetal heart rate", "foetal heart rate", "fetal HR"),
    ),
    "uterine_contractions": (
        *("UC", "UA", "toco", "contraction", "contractions"),
        *("uterine activity", "uterine contraction", "tocogram"),
    ),
    "second_heart_rate": ("FHR2", "HR2", "FCF2", "RCF2"),
}
SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["ms", "msec", "milliseconds"], 0.001),
}
# Not "min", which is a SisPorto feature.
TIME_NAMES = ("t", "timestamp", "datetime", "elapsed", "elapsed time", "sec", "seconds", "minutes")
_RATE_NAMES = {squash(name) for name in (*CHANNELS["heart_rate"], "heart rate")}
# A WFDB signal's line: file, format, a gain of 0, five more numbers and its name.
_WITHOUT_GAIN = re.compile(r"^[^#\s]+ +\S+ +-?[0.]+(?:[(/]\S*)?(?: +-?\d+){5} +(.*)", re.MULTILINE)
_CLOCK = re.compile(
    r"(?P<date>.*?)(?P<first>\d{1,3}):(?P<second>\d\d(?:[.,]\d+)?)(?::(?P<third>\d\d(?:[.,]\d+)?))?"
    r"\s*(?P<half>[ap]m)?\s*(?:z|[+-]\d\d:?\d\d)?",
    re.IGNORECASE,
)

# Its warnings are about header fields that are not used here, and they quote the header.
warnings.filterwarnings("ignore", module="wfdb")


def read_wfdb(path: Path) -> Trace:
    """`path` is the record's `.hea` file, or its `.dat` beside one."""
    import wfdb

    record_name = str(path.resolve().with_suffix(""))
    try:
        samples = wfdb.rdheader(record_name).sig_len or 0
        if samples > MAX_SAMPLES:
            raise InputError(f"{path} has {samples:,} samples; a trace may have {MAX_SAMPLES:,}.")
        stored = wfdb.rdrecord(record_name, physical=False, smooth_frames=False)
        _check_sums(path, stored.e_d_signal, getattr(stored, "checksum", None) or ())
        with np.errstate(over="raise"):
            record = wfdb.rdrecord(record_name)
        header = Path(f"{record_name}.hea").read_text("ascii", errors="ignore")
        names = [squash(name or "") for name in record.sig_name]
        seconds = np.arange(record.sig_len) * (1 / record.fs)
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(
            f"{path} cannot be read: {Path(error.filename).name} is missing."
        ) from None
    # wfdb has no error type of its own for a damaged record.
    except Exception as error:
        raise InputError(f"{path} is damaged, cut short or not a WFDB record: {error}.") from None

    def signals(channel: str) -> list[Floats]:
        aliases = set(map(squash, (channel, *CHANNELS[channel])))
        return [record.p_signal[:, at] for at, name in enumerate(names) if name in aliases]

    # wfdb would assume a gain of 200, which halves a rate that was stored at 100.
    if any(squash(name) in _RATE_NAMES for name in _WITHOUT_GAIN.findall(header)):
        raise InputError(f"{path} gives its heart rate a gain of 0, so its samples have no scale.")

    rates = [*signals("heart_rate"), *signals("second_heart_rate")]
    if not rates:
        raise InputError(f"{path} has no signal named FHR, only {record.sig_name}.")
    return _trace(path, seconds, rates, next(iter(signals("uterine_contractions")), None))


def _check_sums(path: Path, signals: Sequence[Floats], stated: Sequence[int | None]) -> None:
    """A header gives each signal's 16-bit sum, or 0 or nothing where its writer made none."""
    for signal, checksum in zip(signals, stated, strict=False):
        if checksum and (int(signal.sum()) - checksum) % 2**16:
            raise InputError(f"{path} is damaged: its samples do not match its header's checksum.")


def trace_from_table(table: Table) -> Trace:
    if "time" not in table.columns:
        raise InputError(f"{table.path} has a heart rate but no column named time. Add one.")
    rates = [name for name in ("heart_rate", "second_heart_rate") if name in table.columns]
    for column in (table.columns[name] for name in rates):
        if column.unit not in ("", "bpm", "lpm", "min", "1min", "beatsmin", "beatsperminute"):
            raise InputError(f"{table.path}: expected a heart rate in bpm, got {column.header!r}.")
    return _trace(
        table.path,
        _seconds(table),
        [np.array(table.numbers(name)) for name in rates],
        np.array(table.numbers("uterine_contractions")),
    )


def _trace(path: Path, seconds: Floats, rates: list[Floats], activity: Floats | None) -> Trace:
    heard = [rate for rate in rates if np.any((rate >= LOWEST_BPM) & (rate <= HIGHEST_BPM))]
    if len(heard) > 1:
        raise InputError(f"{path} holds two heart rates, as of twins. Give each a file of its own.")
    rate = (heard or rates)[0]
    if (rate > HIGHEST_BPM + 15).sum() > (rate > 0).sum() / 2:
        raise InputError(
            f"{path}: expected a heart rate of {LOWEST_BPM} to {HIGHEST_BPM} bpm, "
            f"got about {np.median(rate[rate > 0]):.0f}."
        )
    if len(seconds) < 2:
        raise InputError(f"{path} holds a single sample, which is not a trace.")
    if not _usable(step := float(np.median(np.diff(seconds)))):
        raise InputError(
            f"{path}: expected a sample every {SHORTEST_STEP} to {LONGEST_STEP:g} s, "
            f"got one every {step:.3g} s."
        )
    if (hours := (seconds[-1] - seconds[0]) / 3600) > MAX_HOURS:
        raise InputError(f"{path} spans {hours:.4g} hours; a trace may span {MAX_HOURS}. Split it.")
    return Trace.from_samples(seconds, rate, activity)


def _usable(step: float) -> bool:
    return SHORTEST_STEP * 0.99 <= step <= LONGEST_STEP * 1.01


def _seconds(table: Table) -> Floats:
    column = table.columns["time"]
    texts = []
    for row in table.rows:
        try:
            texts.append(table.text(row, "time") or "")
        except InputError as error:
            raise InputError(f"{table.path}, row {row.number}: {error}") from None
    clock = ":" in texts[0]
    times = _clock_times(table, texts) if clock else np.array(table.numbers("time"))
    if np.isnan(times).any():
        at = int(np.isnan(times).argmax())
        raise InputError(
            f"{table.path}, row {table.rows[at].number}: expected a time, got {texts[at][:40]!r}."
        )
    if (np.diff(times) < 0).any():
        raise InputError(
            f"{table.path}, row {table.rows[int((np.diff(times) < 0).argmax()) + 1].number}: time "
            "runs backwards. Sort the rows, or give each recording a file of its own."
        )
    times = _spread(times)
    unit = column.unit or squash(column.header)
    if not clock and unit in SECONDS_IN:
        return times * SECONDS_IN[unit]
    if not clock and column.unit:
        raise InputError(f"{table.path}: expected time in s, min or ms, got {column.header!r}.")
    # The usable steps span less than a factor of 60, so at most one unit fits.
    step = np.median(np.diff(times)) if len(times) > 1 else 0
    return times * next((scale for scale in SECONDS_IN.values() if _usable(step * scale)), 1)


def _clock_times(table: Table, texts: list[str]) -> Floats:
    """Seconds for h:mm:ss and mm:ss, minutes for h:mm; NaN for anything else."""
    times, days, date = np.full(len(texts), np.nan), 0, ""
    for at, text in enumerate(texts):
        if not (match := _CLOCK.fullmatch(text[:60])):
            break
        first = int(match["first"])
        if match["half"]:
            first = first % 12 + 12 * (match["half"].lower() == "pm")
        time = first * 60 + (parse_number(match["second"]) or 0)
        day = 24 * 60
        if match["third"]:
            time, day = time * 60 + (parse_number(match["third"]) or 0), day * 60
        if at and time + days * day < times[at - 1] - 0.95 * day:
            days += 1
        elif at and match["date"] != date:
            raise InputError(
                f"{table.path}, row {table.rows[at].number}: the date changes, and not at "
                "midnight. Give each recording a file of its own."
            )
        times[at], date = time + days * day, match["date"]
    return times


def _spread(times: Floats) -> Floats:
    """Space out the rows that share a time because it was written too coarsely."""
    ticks, first, counts = np.unique(times, return_index=True, return_counts=True)
    if len(ticks) < 2:
        return times
    within = (np.arange(len(times)) - np.repeat(first, counts)) / np.repeat(counts, counts)
    return np.asarray(times + within * np.percentile(np.diff(ticks), 25, method="lower"))
