"""A test's listeners and ratings, whether they were served here or imported."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from affetto.errors import AffettoError
from affetto.files import read_rows
from affetto.listening.settings import IMPORTED, IMPORTED_LISTENERS, Card
from affetto.listening.store import Listener, Store


class Rating(NamedTuple):
    listener: str  # a pseudonym
    clip: str
    system: str
    question: str
    value: float  # of a comparison, how much better `system` is; of an identification, 1 if right
    emotion: str = ""
    against: str = ""  # the other system in a comparison
    choice: str = ""  # the emotion that was named
    repeat: bool = False
    comment: str = ""  # private
    audio: str = ""  # the SHA-256 of what was heard, if it is known


class ListenerRecord(NamedTuple):
    pseudonym: str  # counts from 1 in order of arrival, so it reveals nothing about `worker`
    fault: str = ""  # a reason to exclude the listener that the ratings do not show
    worker: str = ""  # private: the id from a crowd platform or an imported table
    code: str = ""  # private: the completion code, once the listener has finished


class Responses(NamedTuple):
    card: Card
    listeners: list[ListenerRecord]  # including those with no ratings
    ratings: list[Rating]


def read_responses(test_directory: Path) -> Responses:
    """Return everything that the test has collected, including the private fields."""
    card = Card.of(test_directory)
    if card.items:
        return _read_served(test_directory, card)
    try:
        if card.format == 1:
            return _read_format_1_import(test_directory, card)
        listeners = [
            ListenerRecord(**row) for row in read_rows(test_directory / IMPORTED_LISTENERS)
        ]
        ratings = [Rating(**row) for row in read_rows(test_directory / IMPORTED)]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise AffettoError(
            f"The ratings in {test_directory} are missing or damaged. Restore them from a backup, "
            "or move the directory out of listening/ and import its original.csv again."
        ) from error
    return Responses(card, listeners, ratings)


def _read_format_1_import(test_directory: Path, card: Card) -> Responses:
    """In format 1, each row has the listener's own id, `code` and `fault`."""
    listeners: dict[str, ListenerRecord] = {}
    ratings = []
    for row in read_rows(test_directory / IMPORTED):
        worker = row.pop("listener")
        new_listener = ListenerRecord(str(len(listeners) + 1), worker=worker, code=row.pop("code"))
        listener = listeners.get(worker, new_listener)
        listeners[worker] = listener._replace(fault=max(listener.fault, row.pop("fault")))
        ratings.append(Rating(listener.pseudonym, **row))
    return Responses(card, list(listeners.values()), ratings)


def _read_served(test_directory: Path, card: Card) -> Responses:
    responses = Responses(card, [], [])
    for listener in Store(test_directory).read_listeners():
        record = ListenerRecord(
            pseudonym=str(listener.number + 1),
            fault="" if listener.is_finished else "did not finish",
            worker=listener.worker or "",
            code=listener.code if listener.is_finished else "",
        )
        responses.listeners.append(record)
        responses.ratings.extend(_convert_answers(card, listener, record.pseudonym))
    return responses


def _convert_answers(card: Card, listener: Listener, pseudonym: str) -> Iterator[Rating]:
    for trial, (answers, comment) in zip(listener.trials, listener.answers, strict=False):
        item = card.items[trial.item]
        for field, answer in answers.items():
            player_index, question = field.split(".")
            system = trial.systems[int(player_index)]
            against = choice = ""
            if card.design == "identify":
                value = float(answer == item.emotion)
                choice = answer
            elif card.design == "cmos":
                value = float(answer if system == card.systems[0] else -int(answer))
                system, against = sorted(trial.systems, key=card.systems.index)
            else:
                value = float(answer)
            yield Rating(
                listener=pseudonym,
                clip=item.clip,
                system=system,
                question=question,
                value=value,
                emotion=item.emotion,
                against=against,
                choice=choice,
                repeat=trial.repeat,
                comment=comment,
                audio=" ".join(item.stimuli[name].audio for name in (system, against) if name),
            )
