"""The facts as the model's prompt, and as the plain summary that it is taught from."""

from collections.abc import Iterator

from gravida.growth import format_age
from gravida.narration.facts import Claim, Facts

_SIZES = ("hc", "bpd", "ofd", "ac", "fl")
NAMES: dict[Claim, str] = {
    ("heartbeat", "absent"): "absent fetal heartbeat",
    ("heart_rate", "low"): "fetal bradycardia",
    ("heart_rate", "high"): "fetal tachycardia",
    ("ctg", "pathological"): "pathological CTG",
    ("ctg", "suspect"): "suspect CTG",
    ("ctg", "uninterpretable"): "uninterpretable CTG",
    ("pressure", "very high"): "severe hypertension",
    ("pressure", "high"): "hypertension",
    ("pressure", "low"): "hypotension",
    ("pressure", "very low"): "severe hypotension",
    ("pulse", "very high"): "severe maternal tachycardia",
    ("pulse", "high"): "maternal tachycardia",
    ("pulse", "low"): "maternal bradycardia",
    ("glucose", "low"): "low glucose",
    ("glucose", "high"): "raised glucose",
    ("temperature", "high"): "fever",
    ("temperature", "low"): "hypothermia",
    ("bmi", "high"): "high BMI",
    ("bmi", "low"): "low BMI",
    ("movements", "low"): "reduced fetal movements",
    ("proteinuria", "present"): "proteinuria",
    ("symptoms", "present"): "symptoms of pre-eclampsia",
    ("pre_eclampsia", "suspect"): "suspected pre-eclampsia",
    ("risk", "mid"): "mid maternal risk",
    ("risk", "high"): "high maternal risk",
    ("fluid", "low"): "reduced fluid",
    ("fluid", "high"): "increased fluid",
    ("placenta", "low"): "low-lying placenta",
    ("placenta", "praevia"): "placenta praevia",
    ("placenta", "abnormal"): "abnormal placenta",
    ("presentation", "breech"): "breech presentation",
    ("presentation", "transverse"): "transverse lie",
    ("presentation", "oblique"): "oblique lie",
    ("umbilical_artery", "high"): "raised umbilical artery PI",
    ("umbilical_artery", "absent"): "absent end-diastolic flow",
    ("umbilical_artery", "reversed"): "reversed end-diastolic flow",
    ("uterine_artery", "high"): "raised uterine artery PI",
    ("cerebroplacental_ratio", "low"): "low cerebroplacental ratio",
    ("growth", "low"): "small fetus",
    ("growth", "high"): "large fetus",
    ("hc", "low"): "small head",
    ("hc", "high"): "large head",
    ("fl", "low"): "short femur",
    ("age", "missing"): "unknown gestational age",
    **{(size, "missing"): f"missing {size.upper()}" for size in _SIZES},
    **{(size, "doubtful"): f"doubtful {size.upper()}" for size in _SIZES},
    **{
        (subject, "present"): name
        for subject, name in {
            "growth_restriction": "growth restriction",
            "falling": "falling centiles",
            "dates_in_doubt": "dates in doubt",
            "disproportion": "disproportionate sizes",
            "measurements_disagree": "conflicting measurements",
            "anomaly_flag": "anomaly screen flag",
            "skull_not_outlined": "incomplete skull outline",
            "doppler_not_judged": "unjudged Doppler values",
            "off_chart": "age outside the growth chart",
            "unusable_input": "unusable input",
            "nothing_assessed": "nothing to assess",
            "sign bleeding": "vaginal bleeding",
            "sign convulsions": "convulsions",
            "sign unconscious": "loss of consciousness",
            "sign cyanosis": "central cyanosis",
            "sign fever": "fever as a danger sign",
            "sign very-ill": "very ill appearance",
            "sign severe-headache": "severe headache",
            "sign disturbed-vision": "disturbed vision",
            "sign severe-pain": "severe pain",
            "sign severe-vomiting": "severe vomiting",
            "sign labour": "labour or imminent birth",
            "sign unspecified": "unnamed danger sign",
            "history pre-eclampsia": "earlier pre-eclampsia",
            "history hypertension": "chronic hypertension",
            "history diabetes": "diabetes before pregnancy",
            "history gestational-diabetes": "gestational diabetes",
            "history kidney-disease": "kidney disease",
            "history autoimmune-disease": "autoimmune disease",
            "history mental-health": "mental health condition",
            "history previous-complications": "earlier pregnancy complications",
        }.items()
    },
}


def prompt_of(facts: Facts) -> str:
    return "\n".join(line for line, _ in _parts(facts))


def template_of(facts: Facts) -> str:
    return " ".join(sentence for _, sentence in _parts(facts))


def _parts(facts: Facts) -> Iterator[tuple[str, str]]:
    """Each fact as a line of the prompt and as a sentence. Every token costs time on a laptop."""
    numbers = facts.numbers
    yield f"Triage {facts.triage}", f"Triage is {facts.triage}."
    if names := ", ".join(NAMES[claim] for claim in facts.findings):
        yield f"Findings: {names}", f"Findings: {names}."
    else:
        yield "Findings: none", "Nothing that was assessed calls for review."
    if "age" in numbers:
        age = format_age(int(numbers["age"]))
        yield f"age {age}", f"The gestational age is {age} weeks."
    if grams := numbers.get("weight"):
        line, sentence = f"weight {grams:g}", f"The estimated weight is {grams:g} g"
        # A centile stored as 0 or 100 is only a bound.
        if 0 < (centile := numbers.get("weight centile", 0)) < 100:
            line, sentence = f"{line}, centile {centile:g}", f"{sentence}, on centile {centile:g}"
        yield line, f"{sentence}."
    if "systolic" in numbers and "diastolic" in numbers:
        reading = f"{numbers['systolic']:g}/{numbers['diastolic']:g}"
        yield f"BP {reading}", f"Blood pressure is {reading} mmHg."
    if "normal" in facts.states("ctg"):
        yield "CTG normal", "The CTG is normal."
