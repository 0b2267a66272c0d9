"""Every word that a summary may hold, and what it means. There is no other."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from gravida.narration.wording import NAMES

Kind = Literal[
    "subject", "state", "term", "value", "owner", "topic", "verb", "no", "join", "stop", "filler"
]


class Word(NamedTuple):
    """A `term` names both a subject and its state. A `value` has its unit as `name`."""

    kind: Kind
    name: str = ""
    state: str = ""
    numbers: tuple[float, ...] = ()


class UnsupportedError(ValueError):
    """A summary says something that the record does not, or that cannot be read for certain."""


_SUBJECTS = {
    "triage": "triage|triaged|triage level|triage category|priority|triage priority",
    "age": "gestational age|gestation|ga",
    "weight": "weight|efw|estimated weight|weight estimate",
    "growth": "growth|size|growing|grown",
    "hc": "hc|head circumference|head",
    "ac": "ac|abdominal circumference|abdomen",
    "fl": "fl|femur length|femur",
    "bpd": "bpd|biparietal diameter",
    "ofd": "ofd|occipitofrontal diameter",
    "ctg": "ctg|ctg trace|cardiotocogram|cardiotocograph|cardiotocography|trace|tracing",
    "heartbeat": "heartbeat|heart beat|cardiac activity|heart activity",
    "heart_rate": "fetal heart rate|fhr",
    "movements": "movements|movement",
    "presentation": "presentation|lie|position|presenting|presents",
    "fluid": "fluid|amniotic fluid|liquor",
    "placenta": "placenta",
    "umbilical_artery": "umbilical artery|umbilical|end diastolic flow",
    "uterine_artery": "uterine artery",
    "cerebroplacental_ratio": "cerebroplacental ratio|cpr",
    "pressure": "blood pressure|pressure|bp",
    "pulse": "pulse|pulse rate|maternal heart rate|her heart rate",
    "temperature": "temperature",
    "glucose": "glucose|blood glucose|blood sugar",
    "bmi": "bmi|body mass index",
    "risk": "risk",
    "pre_eclampsia": "pre eclampsia",
}
_STATES = {
    "normal": "normal|normally|within normal limits|within the normal range|in the normal range"
    "|unremarkable|reassuring|appropriate|appropriate for gestational age|appropriately"
    "|adequate|appropriate for dates|within range|as expected|satisfactory|on track",
    "low": "low|reduced|decreased|diminished|slow|too little|too low|scanty|below normal",
    "high": "high|raised|elevated|increased|fast|rapid|excess|excessive|too much|too high"
    "|above normal",
    "very high": "very high|very fast|severely raised|severely elevated|severely high"
    "|markedly raised|markedly elevated|in the severe range|severe range",
    "very low": "very low|severely low",
    "small": "small|short|small for gestational age|small for dates|sga|small for its dates"
    "|small for gestation",
    "large": "large|big|large for gestational age|large for dates|lga|big for dates"
    "|large for its dates|big for its dates|large for gestation",
    "severe": "severe",
    "mid": "mid|moderate|medium|intermediate",
    "present": "present|seen|found|detected|noted|identified|reported|observed|met|visible"
    "|confirmed|evident|heard|demonstrated|recorded|positive",
    "absent": "absent",
    "reversed": "reversed",
    "abnormal": "abnormal",
    "suspect": "suspect|suspected|suspicious|possible|suspicion of|suggests|suggesting|suggest"
    "|suggestive of|concern for",
    "pathological": "pathological",
    "uninterpretable": "uninterpretable|cannot be interpreted|could not be interpreted",
    "doubtful": "doubtful|unreliable",
    "missing": "missing|unknown|not known|not assessed|not measured|not recorded|not done"
    "|not performed|not obtained|not available|could not be measured|could not be assessed"
    "|could not be obtained|could not be estimated|not estimated|unavailable|lacking",
}
_TERMS = {
    ("triage", "urgent"): "urgent|urgently|urgent review|urgent attention|urgent action|emergency"
    "|urgent care|urgent assessment|urgent clinical review|reviewed urgently",
    ("triage", "review"): "review|for review|clinical review|reviewed",
    ("triage", "incomplete"): "incomplete",
    ("triage", "routine"): "routine|routine care|routine antenatal care|routine follow up",
    ("findings", "absent"): "nothing that was assessed calls for review|no abnormal findings"
    "|nothing assessed needs review|nothing assessed calls for review"
    "|no cause for concern|nothing abnormal was found|everything that was assessed is normal",
    ("growth", "high"): "macrosomia|macrosomic",
    ("growth", "normal"): "well grown",
    ("heartbeat", "present"): "live|alive|heart is beating",
    ("heartbeat", "absent"): "no fetal heartbeat|no heartbeat|no fetal cardiac activity",
    ("presentation", "cephalic"): "cephalic|head down|vertex",
    ("presentation", "breech"): "breech|by the breech",
    ("presentation", "transverse"): "transverse",
    ("presentation", "oblique"): "oblique",
    ("fluid", "low"): "oligohydramnios",
    ("fluid", "high"): "polyhydramnios",
    ("placenta", "low"): "low lying|lies low",
    ("placenta", "praevia"): "praevia|covers the cervix|covering the cervix|over the cervix",
    ("pressure", "high"): "hypertensive",
    ("pressure", "very high"): "severely hypertensive",
    ("pressure", "low"): "hypotensive",
    ("pressure", "normal"): "normotensive",
    ("pulse", "high"): "mother is tachycardic|she is tachycardic",
    ("temperature", "high"): "febrile|pyrexia|pyrexial|feverish",
    ("temperature", "normal"): "afebrile|apyrexial",
    ("glucose", "low"): "hypoglycaemia|hypoglycaemic",
    ("glucose", "high"): "hyperglycaemia|hyperglycaemic",
    ("bmi", "high"): "obesity|obese",
    ("bmi", "low"): "underweight",
    ("proteinuria", "present"): "protein in the urine|protein in her urine",
    ("growth_restriction", "present"): "restricted growth|growth restricted|fgr|iugr"
    "|intrauterine growth restriction|growth is restricted",
    ("dates_in_doubt", "present"): "dates are in doubt|dates are uncertain|uncertain dates",
    ("falling", "present"): "centiles are falling|centiles have fallen",
    ("anomaly_flag", "present"): "anomaly flag|anomaly screen is flagged",
    ("sign bleeding", "present"): "bleeding",
    ("sign convulsions", "present"): "seizures",
    ("history pre-eclampsia", "present"): "history of pre eclampsia|previous pre eclampsia",
}
_OTHERS = {
    Word("owner", "fetus"): "fetus|fetal|baby|fetus's|baby's",
    Word("owner", "mother"): "mother|maternal|she|her|mother's|patient|woman",
    Word("topic"): "finding|findings|scan|ultrasound|examination|assessment|case|study|impression"
    "|pregnancy|result|results|summary|exam|visit|report|conclusion|outcome|status|category"
    "|biometry|measurements|clinician|clinician's|picture",
    Word("verb"): "is|are|was|were|has|have|shows|show|showed|measures|measuring|looks|appears"
    "|lies|needs|requires|calls for|include|includes|reads|reports|look|appear|measure|need"
    "|require|call for|should|must|raises|raising|warrants|warrant|meets|meet|sits"
    "|reveals|revealed|demonstrates|showing|requiring|needing|indicates|indicating|plots"
    "|gives|giving|suggested|identifies|means|presents with|prompts|merits|stands|places|having",
    Word("no"): "no|not|without|neither|does not|no sign of|no signs of|no evidence of"
    "|could not be|cannot be|do not|free of",
    Word("join", ","): ",|(|)|with|which|-|–|—",
    Word("join", ":"): ":",
    Word("join", "and"): "and|as well as|together with|along with|plus|while|alongside|including"
    "|accompanied by|in addition|additionally",
    Word("join", "so"): "so|therefore|hence|makes|making|consistent with|in keeping with",
    Word("join", "or"): "or|nor",
    Word("join", "because"): "because|because of|due to|owing to|given|on account of|in view of",
    Word("stop"): ".|;|but|although|though|whereas",
    Word(
        "filler"
    ): "a|an|the|this|these|there|it|its|of|at|on|in|as|be|also|both|overall|today|about"
    "|approximately|estimated|measured|measurement|level|classified|rated|graded|needed|required"
    "|for|to|that|amount|volume|criteria|flagged|advised|recommended|evidence|currently"
    "|reading|lying|clinical|marked as|considered|been"
    "|however|by a|warranted|indicated|necessary|assessed as|judged|pattern|value|now|around",
}
_VESSEL_FORMS = ("{vessel} {index}", "{index} of the {vessel}", "{index} in the {vessel}")
_INDICES = "pi|doppler|pulsatility index|resistance|end diastolic flow"
_SPELLINGS = {
    r"(?<=[a-z])-(?=[a-z])": " ",
    r"(?<=\d),(?=\d{3}\b)": "",
    r"\bpercentile": "centile",
    r"\bpreeclampsia": "pre eclampsia",
    r"\bprevia": "praevia",
    r"\bfoet": "fet",
    r"glycemi": "glycaemi",
    r"\bweigh(s|ing)\b": "has weight",
    r"’": "'",
}
_NUMBER = r"(\d{1,5}(?:\.\d{1,3})?)"
_PLACE = rf"(?:the )?{_NUMBER}(?:st|nd|rd|th)? centile"
_WEEKS_AND_DAYS = r"(\d\d) ?(?:\+|w|weeks,?(?: and)?) ?([0-6])(?: ?(?:weeks|days?|d))?"
# The first that matches is taken.
_VALUES = {
    "at age": rf"at {_WEEKS_AND_DAYS}(?:'? (?:of )?gestation)?",
    "at weeks": r"at (\d\d) weeks(?:'? (?:of )?gestation)?",
    "age": _WEEKS_AND_DAYS,
    "weeks": r"(\d\d) weeks",
    "mmhg": rf"{_NUMBER}(?:/| over ){_NUMBER}(?: ?mm ?hg)?",
    "below": rf"(?:below|under) {_PLACE}",
    "above": rf"(?:above|over) {_PLACE}",
    "centile": rf"{_NUMBER}(?:st|nd|rd|th) centile|centile (?:of |is )?{_NUMBER}",
    "mmol": rf"{_NUMBER} ?mmol/l",
    "mm": rf"{_NUMBER} ?(?:mm|millimetres)",
    "cm": rf"{_NUMBER} ?cm",
    "kg/m²": rf"{_NUMBER} ?kg/m[²2]",
    "kg": rf"{_NUMBER} ?kg",
    "g": rf"{_NUMBER} ?(?:grams|g)",
    "bpm": rf"{_NUMBER} ?(?:bpm|beats (?:per|a) minute)",
    "°c": rf"{_NUMBER} ?(?:° ?c|degrees(?: celsius)?)",
    "": _NUMBER,
}


def words_of(text: str) -> Iterator[Word]:
    """Always the longest phrase, so that "severe hypertension" is never read as two."""
    rest = _normalised(text)
    meanings, phrases = _phrases()
    while rest:
        for unit, pattern in _VALUES.items():
            if found := re.match(rf"(?:{pattern})(?![\w/+]|[.,]\d)", rest):
                yield Word("value", unit, numbers=tuple(float(n) for n in found.groups() if n))
                break
        else:
            if not (found := phrases.match(rest)):
                raise UnsupportedError(f"The check does not know {rest.split()[0][:40]!r}.")
            yield meanings[found[0]]
        rest = rest[found.end() :].lstrip()


def _normalised(text: str) -> str:
    text = " ".join(text.lower().split())
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return text


@cache
def _phrases() -> tuple[dict[str, Word], re.Pattern[str]]:
    tables = [
        *((Word("subject", name), text) for name, text in _SUBJECTS.items()),
        *((Word("state", name), text) for name, text in _STATES.items()),
        *((Word("term", *claim), text) for claim, text in (*NAMES.items(), *_TERMS.items())),
        *_OTHERS.items(),
    ]
    meanings = {_normalised(one): word for word, text in tables for one in text.split("|")}
    for vessel in ("umbilical", "umbilical artery", "uterine artery"):
        for form in _VESSEL_FORMS:
            names = (form.format(vessel=vessel, index=index) for index in _INDICES.split("|"))
            meanings |= dict.fromkeys(names, meanings[vessel])
    longest_first = sorted(meanings, key=len, reverse=True)
    # A point or a dash just before a digit would be part of the number.
    endings = {".": r"(?!\d)", "-": "(?= )", "–": r"(?!\d)"}
    patterns = (
        re.escape(one) + (r"(?![\w'])" if one[-1].isalpha() else endings.get(one, ""))
        for one in longest_first
    )
    return meanings, re.compile("|".join(patterns))
