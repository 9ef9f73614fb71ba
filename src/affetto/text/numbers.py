"""Numbers, money, dates and times, in the words that an American reader would use."""

import re
from collections.abc import Callable
from re import Match

from num2words import num2words

MONTHS = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
]  # fmt: skip
CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
}
SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
UNITS = {
    "km/h": "kilometer{} per hour", "mph": "mile{} per hour", "km": "kilometer{}", "cm": "centimeter{}",
    "mm": "millimeter{}", "kg": "kilogram{}", "mg": "milligram{}", "ml": "milliliter{}",
    "lbs": "pound{}", "lb": "pound{}", "oz": "ounce{}", "min": "minute{}", "ms": "millisecond{}",
    "kHz": "kilohertz", "Hz": "hertz", "MB": "megabyte{}", "GB": "gigabyte{}", "¢": "cent{}",
    "°C": "degree{} Celsius", "°F": "degree{} Fahrenheit", "°": "degree{}",
}  # fmt: skip
LONGEST_NUMBER = 15  # digits; longer runs are codes, read digit by digit

NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d+)(?:\.\d+)?"
MONTH = rf"({'|'.join(MONTHS)}|(?:{'|'.join(month[:3] for month in MONTHS)}|Sept)\b\.?)"
DAY = r"(3[01]|[12]\d|0?[1-9])"
TH = r"(?:st|nd|rd|th)"


def _words(number: int | str, form: str = "cardinal") -> str:
    return re.sub(r"[-,]", " ", num2words(int(number), to=form))


def _digits(digits: str) -> str:
    return " ".join(_words(digit) for digit in digits if digit.isdigit())


def _amount(written: str) -> str:
    whole, _, decimals = written.replace(",", "").partition(".")
    is_code = len(whole) > LONGEST_NUMBER or (len(whole) > 1 and whole.startswith("0"))
    spoken = _digits(whole) if is_code else _words(whole) if whole else ""
    return f"{spoken} point {_digits(decimals)}" if decimals else spoken


def _number(written: str) -> str:
    is_year = re.fullmatch(r"1[1-9]\d\d|20\d\d", written)
    return _words(written, "year") if is_year else _amount(written)


def _month(written: str) -> str:
    if written.isdigit():
        return MONTHS[int(written) - 1]
    return next(month for month in MONTHS if month.startswith(written[:3]))


def _date(month: str, day: str, year: str) -> str:
    if month.isdigit() and int(month) > 12 >= int(day):  # can only be day first
        month, day = day, month
    if int(month) > 12:
        return f"{month} {day} {year}"
    return f"{_month(month)} {_words(day, 'ordinal')}, {_number(year)}"


def _money(match: Match[str]) -> str:
    one, many, one_cent, cents = CURRENCIES[match[1]]
    if scale := match[3] or match[4]:
        return f"{_amount(match[2])} {SCALES.get(scale.lower(), scale)} {many}"
    whole, _, decimals = match[2].partition(".")
    if len(decimals) > 2:
        return f"{_amount(match[2])} {many}"
    change = int(decimals.ljust(2, "0"))
    parts = (
        [f"{_amount(whole)} {one if whole == '1' else many}"] if whole != "0" or not change else []
    )
    if change:
        parts.append(f"{_words(change)} {one_cent if change == 1 else cents}")
    return " and ".join(parts)


def _time(hour: str, minute: str | None, half: str = "") -> str:
    if minute and int(minute):
        minutes = f"{'oh ' if int(minute) < 10 else ''}{_words(minute)}"
    else:
        minutes = "" if half else "o'clock" if 0 < int(hour) <= 12 else "hundred"
    return f"{_words(hour)} {minutes} {half and half.upper() + '-M'}"


def _fraction(match: Match[str]) -> str:
    whole, top, bottom = match[1], int(match[2]), int(match[3])
    if top >= bottom:
        return f"{whole or ''} {top} {bottom}"  # 24/7, 50/50
    part = {2: "half", 4: "quarter"}.get(bottom) or _words(bottom, "ordinal")
    if whole:
        return f"{whole} and {'a' if top == 1 else top} {part}{'s' * (top > 1)}"
    return f"{top} {part}{'s' * (top > 1)}"


RULES: list[tuple[str, Callable[[Match[str]], str]]] = [
    (rf"\b(\d{{4}})-(0[1-9]|1[0-2])-{DAY}\b", lambda m: _date(m[2], m[3], m[1])),
    (rf"\b{DAY}([/.]){DAY}\2(\d{{4}})\b", lambda m: _date(m[1], m[3], m[4])),
    (
        rf"\b(?:[Tt]he )?{DAY}{TH}? (?:of )?{MONTH}(?!\w)",
        lambda m: f"the {_words(m[1], 'ordinal')} of {_month(m[2])}",
    ),
    (rf"\b{MONTH} {DAY}{TH}?\b(?![:.,]\d)", lambda m: f"{_month(m[1])} {_words(m[2], 'ordinal')}"),
    (
        r"\b(?:\d{3}[-.])?\d{3}-(?!\d000)\d{4}\b",
        lambda m: ", ".join(map(_digits, re.split("[-.]", m[0]))),
    ),
    (r"(?<![\w.,)])-(?=[$£€¥]?\.?\d)", lambda _: "minus"),
    (r"(?<=\d)-(?=[$£€¥]?\d)", lambda _: "to"),
    (rf"(?i)([$£€¥]) ?({NUMBER})(?: (thousand|[mb]illion|trillion)\b|(k|m|bn?)\b)?", _money),
    (
        r"\b(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))? ?([APap])(?:\.m\.(?! [A-Z])|[.-]?[Mm]\b)",
        lambda m: _time(*m.groups()),
    ),
    (r"\b(2[0-4]|[01]?\d):([0-5]\d)\b", lambda m: _time(m[1], m[2])),
    (r"\b(?:(\d{1,9}) )?(\d\d?)/(\d{1,3})\b", _fraction),
    (r"(?<=\d) ?ft\b", lambda _: "feet"),
    (
        rf"(?<![\d.])({NUMBER}) ?({'|'.join(UNITS)})(?!\w)",
        lambda m: f"{_amount(m[1])} {UNITS[m[2]].format('' if m[1] == '1' else 's')}",
    ),
    (
        rf"(?i)\b(\d{{1,3}}(?:,?\d{{3}}){{0,3}}){TH}\b",
        lambda m: _words(m[1].replace(",", ""), "ordinal"),
    ),
    (r"'?\b(\d{1,3}0)'?s\b", lambda m: re.sub("y$", "ie", _number(m[1])) + "s"),
    (r"(?<!\d)\d+(?:\.\d+){2,}", lambda m: " point ".join(map(_amount, m[0].split(".")))),
    (rf"{NUMBER}|(?<![\w.])\.\d+", lambda m: _number(m[0])),
]


def spell_numbers(text: str) -> str:
    for pattern, reading in RULES:
        text = re.sub(pattern, lambda match: f" {reading(match)} ", text)  # noqa: B023
    return text
