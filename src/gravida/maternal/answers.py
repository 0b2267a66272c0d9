"""Turn typed answers, from options or table cells, into `Vitals`."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, get_args

from gravida.errors import InputError
from gravida.maternal.vitals import (
    QUANTITIES,
    Condition,
    DangerSign,
    Dipstick,
    GlucoseTiming,
    Vitals,
)
from gravida.tables import squash

Fields = dict[str, Any]
Parser = Callable[[str], Fields]

_YES = {"yes", "y", "true", "1", "present", "x", "si", "oui"}
_NO = {"no", "n", "false", "0", "absent", "none", "nil", "non"}
_MILD_SYMPTOMS = ("headache", "swelling", "oedema", "edema", "nausea")

DANGER_SIGNS: dict[DangerSign, tuple[str, ...]] = dict.fromkeys(get_args(DangerSign), ()) | {
    "bleeding": ("vaginal bleeding",),
    "convulsions": ("convulsion", "seizure", "seizures", "fits"),
    "unconscious": ("unconsciousness",),
    "disturbed-vision": ("blurred vision", "visual disturbance", "visual disturbances"),
    "severe-pain": ("severe abdominal pain", "abdominal pain", "epigastric pain"),
    "labour": ("labor",),
}
CONDITIONS: dict[Condition, tuple[str, ...]] = dict.fromkeys(get_args(Condition), ()) | {
    "pre-eclampsia": ("previous pre-eclampsia", "history of pre-eclampsia"),
    "hypertension": ("chronic hypertension",),
    "diabetes": ("pre-existing diabetes",),
    "gestational-diabetes": ("gdm",),
}
_TIMINGS: dict[GlucoseTiming, tuple[str, ...]] = {
    "untimed": ("random",),
    "fasting": (),
    "1h": ("1 hour",),
    "2h": ("2 hours",),
}


def yes_or_no(name: str, text: str) -> bool:
    answer = _answer(text)
    if answer is None:
        raise InputError(f"{name} must be yes or no, got {text[:40]!r}.")
    return answer


def _answer(text: str) -> bool | None:
    word = re.sub(r"[.,]0+$", "", text) if text[:1].isdigit() else squash(text)
    return True if word in _YES else False if word in _NO else None


def _choose(name: str, text: str, choices: Mapping[Any, Iterable[str]]) -> Any:
    for choice, others in choices.items():
        if squash(text) in map(squash, (choice, *others)):
            return choice
    raise InputError(f"{name} must be one of {', '.join(choices)}; got {text[:40]!r}.")


def _items(text: str) -> list[str]:
    return [item.strip() for item in re.split(r"[,;|]", text) if item.strip()] or [text]


def _list(field: str, name: str, choices: Mapping[Any, Iterable[str]], if_yes: str) -> Parser:
    def parse(text: str) -> Fields:
        if (answer := _answer(text)) is not None:
            return {field: (if_yes,) if answer else ()}
        return {field: tuple(_choose(name, item, choices) for item in _items(text))}

    return parse


def _symptoms(text: str) -> Fields:
    """Yes, no, or the symptoms by name, among which a danger sign must not be lost."""
    if (answer := _answer(text)) is not None:
        return {"symptoms": answer}
    choices = dict.fromkeys(_MILD_SYMPTOMS, ()) | {str(k): v for k, v in DANGER_SIGNS.items()}
    named = [_choose("A symptom", item, choices) for item in _items(text)]
    signs = tuple(name for name in named if name in DANGER_SIGNS)
    return {"symptoms": True} | ({"danger_signs": signs} if signs else {})


def _dipstick(text: str) -> Fields:
    grade = re.sub(r"\s|[.,]0+$", "", text.lower())
    if re.fullmatch(r"\+{1,4}", grade):
        grade = f"{len(grade)}+"
    elif re.fullmatch(r"\+[1-4]|[2-4]", grade):
        grade = f"{grade[-1]}+"
    elif (answer := _answer(text)) is not None:
        grade = "positive" if answer else "negative"
    grade = {"neg": "negative", "pos": "positive", "±": "trace", "+/-": "trace"}.get(grade, grade)
    if grade not in get_args(Dipstick):
        allowed = ", ".join(get_args(Dipstick))
        raise InputError(f"Proteinuria must be one of {allowed}; got {text[:40]!r}.")
    return {"proteinuria": grade}


def _pressure(text: str) -> Fields:
    if len(halves := text.split("/")) != 2:
        raise InputError(f"Blood pressure must be like 120/80, got {text[:40]!r}.")
    names = ("systolic", "diastolic")
    return {name: QUANTITIES[name].read(half) for name, half in zip(names, halves, strict=True)}


def quantity(name: str, text: str, **options: Any) -> Fields:
    return {name: QUANTITIES[name].read(text, **options)}


PARSERS: dict[str, Parser] = {
    **{name: partial(quantity, name) for name in QUANTITIES},
    "pressure": _pressure,
    "glucose_timing": lambda text: {"glucose_timing": _choose("Glucose timing", text, _TIMINGS)},
    "proteinuria": _dipstick,
    "symptoms": _symptoms,
    "danger_signs": _list("danger_signs", "A danger sign", DANGER_SIGNS, "unspecified"),
    "reduced_movements": lambda text: {"reduced_movements": yes_or_no("Reduced movements", text)},
    "history": _list("history", "History", CONDITIONS, "previous-complications"),
}


def join(answers: Iterable[Fields]) -> Vitals:
    """Lists add up and any yes is a yes, but two different measurements are refused."""
    fields: Fields = {}
    for answer in answers:
        for name, value in answer.items():
            earlier: Any = fields.setdefault(name, value)
            if earlier == value:
                continue
            if isinstance(value, tuple):
                fields[name] = tuple(dict.fromkeys(earlier + value))
            elif isinstance(value, bool):
                fields[name] = True
            else:
                raise InputError(f"There are two values for {name}: {earlier} and {value}.")
    return Vitals(**fields)


def parse_vitals(answers: Mapping[str, str]) -> Vitals:
    """From text by the names in `PARSERS`, such as `{"pressure": "120/80", "pulse": "88"}`."""
    if unknown := answers.keys() - PARSERS.keys():
        raise InputError(f"Answers must be among {', '.join(PARSERS)}; got {sorted(unknown)}.")
    return join(PARSERS[name](text.strip()) for name, text in answers.items())
