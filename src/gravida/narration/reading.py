"""Read a summary as statements. Whatever could be read in two ways is refused."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from gravida.narration.lexicon import UnsupportedError, Word, words_of

_MATERNAL = {"pressure", "pulse", "temperature", "glucose", "bmi", "risk", "proteinuria"}
_MATERNAL |= {"symptoms", "pre_eclampsia", "sign", "history"}
_OF_BOTH = {"triage", "findings", "age", "ctg", "movements", "fluid", "placenta", "uterine_artery"}
# The record draws these from other findings, so only they may be given a cause.
_CONCLUSIONS = {"triage", "pre_eclampsia", "growth_restriction", "risk", "weight"}
# After these, a lone "small" can only be said of the fetus.
_BEFORE_GROWTH = {"", "triage", "age", "growth_restriction", "presentation"}
_UNDOING = {"absent", "missing", "doubtful"}


@dataclass
class Statement:
    """The words between two joining words. `named` is the state that a term brought with it."""

    join: str = ""
    subject: str = ""
    named: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=list)
    values: list[Word] = field(default_factory=list)
    owners: set[str] = field(default_factory=set)
    negated: bool = False
    first: str = ""
    has_verb: bool = False
    has_topic: bool = False
    # Negated or undone after its subject, as in "fever was not found".
    ends_undone: bool = False

    @property
    def is_bare(self) -> bool:
        return bool(self.subject) and not (self.named or self.states or self.values or self.negated)


def statements_in(text: str) -> Iterator[Statement]:
    """Each has a subject, and something said of it."""
    sentence = [Statement()]
    for word, following in pairwise((*words_of(text), Word("stop"), Word("stop"))):
        if word.kind == "stop":
            yield from _resolved(sentence)
            sentence = [Statement()]
        elif word.kind == "join":
            sentence.append(Statement(join=word.name))
        elif word.kind == "value" and word.name.startswith("at "):
            age = word._replace(name=word.name.removeprefix("at "))
            yield Statement(subject="age", values=[age])
        else:
            if _begins_another(current := sentence[-1], word, following):
                owners = {_owner_of(current.subject)} - {""} if current.has_verb else set()
                sentence.append(Statement(join="and", owners=owners))
            _add(sentence[-1], word)


def _begins_another(current: Statement, word: Word, following: Word) -> bool:
    """Some need no joining word: "fever calls for review", "a small fetus has low fluid"."""
    if current.negated or current.is_bare or not current.subject:
        return False
    if current.subject == "triage":
        return word.kind in ("subject", "term", "state") and word.name != "triage"
    complete = bool(current.named or (current.states and current.has_verb and word.kind == "term"))
    noun = following if word.kind == "state" and word.name not in _UNDOING else word
    if noun.kind not in ("subject", "term") or noun.name == current.subject:
        return False
    return word.name == "triage" or (complete and noun.name != "triage")


def _owner_of(subject: str) -> str:
    if subject in _OF_BOTH:
        return ""
    return "mother" if subject.split()[0] in _MATERNAL else "fetus"


def _add(statement: Statement, word: Word) -> None:
    statement.first = statement.first or word.kind
    match word.kind:
        case "subject" | "term":
            if statement.subject not in ("", word.name):
                raise UnsupportedError(f"It runs {statement.subject} and {word.name} together.")
            statement.subject = word.name
            statement.named += [word.state] if word.state else []
        case "state":
            statement.states.append(word.name)
            statement.ends_undone |= bool(statement.subject) and word.name in _UNDOING
        case "value":
            statement.values.append(word)
        case "owner":
            statement.owners.add(word.name)
        case "no":
            if statement.negated:
                raise UnsupportedError("It has a double negation.")
            statement.negated = True
            statement.ends_undone |= bool(statement.subject)
        case "verb":
            statement.has_verb = True
        case "topic":
            statement.has_topic = True


def _resolved(sentence: list[Statement]) -> list[Statement]:
    said: list[Statement] = []
    heading: list[str] = []
    waiting = Statement()
    for place, (one, following) in enumerate(pairwise([*sentence, Statement()])):
        # Of two joining words in a row, as in ", and", the second holds unless it is a comma.
        one.join = waiting.join if waiting.join and one.join == "," else one.join
        one.owners |= waiting.owners
        one.has_verb |= waiting.has_verb
        waiting = Statement()
        if not (one.subject or one.states or one.values or one.negated):
            waiting = one
        elif not one.subject and one.states == ["missing"] and following.join == ":":
            heading = one.states
            if one.negated or one.values:
                raise UnsupportedError("A heading says more than what was not assessed.")
        else:
            one.states += heading
            _find_subject(one, said)
            _share_negation(one, said, sentence[place:])
            said.append(one)
    if waiting.owners:
        raise UnsupportedError("It names the mother or the fetus and says nothing of them.")
    for one in said:
        if one.is_bare:
            raise UnsupportedError(f"It names {one.subject} and says nothing of it.")
    return said


def _find_subject(one: Statement, said: list[Statement]) -> None:
    """Its own, the fetus's size, or the one before. A list of bare subjects shares what follows."""
    before = said[-1].subject if said else ""
    if {"because": before, "so": one.subject}.get(one.join, "triage") not in _CONCLUSIONS:
        raise UnsupportedError("It gives a cause that the record does not.")
    if before == one.subject and said and said[-1].is_bare:
        said.pop()
    bare = [earlier for earlier in said if earlier.is_bare]
    units = {value.name for value in one.values}
    if one.subject:
        for earlier in bare if one.has_verb and not one.values else ():
            earlier.states += one.states
    elif (
        units
        and units <= {"age", "weeks"}
        and not bare
        and (before in ("", "triage") or one.has_topic)
    ):
        one.subject = "age"
    elif units & {"g", "kg"} and not bare and not one.states:
        one.subject = "weight"
        one.owners |= said[-1].owners if said else set()
    elif {*one.states} & {"small", "large"} and (one.owners or before in _BEFORE_GROWTH):
        one.subject = "growth"
    elif said and not (one.owners or one.has_topic or one.negated):
        one.subject = before
        for earlier in bare:
            earlier.states += one.states
            earlier.values += one.values
    else:
        raise UnsupportedError("It says something without naming of what.")
    if one.first == "verb" and said:
        one.owners = one.owners or said[-1].owners
    if (owner := _owner_of(one.subject)) and one.owners - {owner}:
        raise UnsupportedError(f"It gives {one.subject} to the wrong one of mother and fetus.")


def _share_negation(one: Statement, said: list[Statement], rest: list[Statement]) -> None:
    """A negation reaches along a list, forwards from "no" and backwards from "not found"."""
    if one.ends_undone and (one.has_verb or one.join in ("and", "or")):
        later = one
        for earlier in reversed(said):
            if earlier.has_verb or earlier.values or later.join in (":", "because"):
                break
            earlier.negated |= one.negated
            earlier.states += [s for s in one.states if s in _UNDOING and s not in earlier.states]
            later = earlier
    before = said[-1] if said else Statement()
    if one.join == "or" and not before.negated:
        raise UnsupportedError("It offers alternatives.")
    if before.negated and not before.ends_undone and not one.negated:
        new_clause = one.has_verb and any(earlier.has_verb for earlier in said)
        reassures = one.values or "normal" in (*one.states, *one.named)
        if any(later.join == "or" for later in rest):
            one.negated = True
        elif not (new_clause or reassures or one.subject == "triage"):
            raise UnsupportedError("It is not clear how far a negation reaches.")
