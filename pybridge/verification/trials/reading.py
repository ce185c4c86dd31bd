"""Read a trial's table: a line for each quantity or each arm, or arms as columns."""

import re
from typing import NamedTuple

import pandas as pd

from pybridge.errors import DataError
from pybridge.trials import MaxCombo, Subgroups
from pybridge.verification.gaps import printed_float
from pybridge.verification.set_aside import SetAside
from pybridge.verification.tables import cells
from pybridge.verification.tables.columns import numbers_rows
from pybridge.verification.tables.headings import meaning, role_of
from pybridge.verification.terms import find

from . import wording
from .subjects import Subjects
from .values import PARTS, SUBGROUP_COUNTS, Key, TrialOutcome

LABELS = ("term", "variable", "arm", "level", "description", "quantity", "rho", "gamma")
COUNTS = ("events", "competing", "censored", "stratum", *SUBGROUP_COUNTS)
QUANTILES = ("q25", "median", "q75", "follow_up")
CONTRASTS = ("ratio", "difference", "log_rank", "gray")
LIMITS = ("conf_low", "conf_high")
PAIRS = {
    "events_of_n": ("events", "n"),
    "of_arm": ("n_events_arm", "n_arm"),
    "of_control": ("n_events_control", "n_control"),
}
"""Columns whose cells are as "61/84"."""
Cells = dict[str, str]


class Entry(NamedTuple):
    key: Key
    part: str
    text: str


class TrialTable:
    """`entries` are its numbers, and `unread` says why any column or row is not among them."""

    def __init__(
        self, result: TrialOutcome, text: pd.DataFrame, stored: list[str], aside: SetAside
    ) -> None:
        self.result, self.subjects = result, Subjects(result)
        self.entries: list[Entry] = []
        self.unread: dict[str, str] = {}
        self.level: float | None = None
        self._above: dict[str, Key] = {}
        text = text[[n for n in text.columns if not aside.covers(n) and not numbers_rows(text[n])]]
        values = [n for n in stored if n in text and self._role(text[n]) not in (*LABELS, "time")]
        text = text.assign(**{n: cells.with_trailing_zeros(text[n].tolist()) for n in values})
        text = self._with_arms_as_rows(self._without_alpha(text))
        self.headings = self._headings(text)
        for record in text.to_dict("records"):
            line = {role: record[name] for role, name in self.headings.items()}
            labels = {role: line.pop(role) for role in LABELS if role in line}
            if not aside.covers(*labels.values()):
                self._read_line(labels, line)
        self._read_numbers()

    def _without_alpha(self, text: pd.DataFrame) -> pd.DataFrame:
        """SAS's data set of incidences states the level of its limits in a column."""
        names = [name for name in text.columns if name.casefold() == "alpha"]
        for cell in set(text[names].to_numpy().flat):
            if not cells.is_blank(cell):
                self._set_level(
                    round(1 - printed_float(cells.printed_number(cell, "," in cell)), 9)
                )
        return text.drop(columns=names)

    def _with_arms_as_rows(self, text: pd.DataFrame) -> pd.DataFrame:
        arms = [name for name in text.columns[1:] if self.subjects.arm_named(name) is not None]
        if not arms or isinstance(self.result, Subgroups) or {"arm", "value"} & set(text):
            return text
        kept = [name for name in text.columns if name not in arms]
        stacked = text.melt(kept, arms, var_name="arm", value_name="value")
        return stacked.rename(columns={kept[0]: "quantity"} if "quantity" not in kept else {})

    def _role(self, column: "pd.Series[str]") -> str | None:
        name, subjects = str(column.name), self.subjects
        if isinstance(self.result, Subgroups) and column.str.fullmatch(r"\d+ ?/ ?\d+|").all():
            whose = re.sub(r"(?i)\W+(events|n) ?/ ?n\W*$", "", name)
            arm = subjects.arm_named(whose)
            if arm == subjects.control or whose == "control":
                return "of_control"
            if arm is not None or whose == "arm":
                subjects.headed_arm = arm or ""
                return "of_arm"
        if subjects.term and find(name, [subjects.term]) == 0:
            return "arm"
        if name.casefold() == "stratum" and column.str.fullmatch(r"\d+(\.0+)?").all():
            return "stratum"
        quantity, time = wording.quantity_of(name)
        if quantity is not None:
            return quantity if time is None else f"{quantity}@{time!r}"
        if test := meaning(name, wording.P_VALUES):
            return f"{test}@p"
        role = role_of(name, wording.COLUMNS) or role_of(name)
        if role == "statistic" and any(wording.quantity_of(cell)[0] for cell in column):
            return "quantity"
        if role in ("rho", "gamma") and not isinstance(self.result, MaxCombo):
            return None
        return role if role in (*LABELS, *PARTS, *PAIRS, "time", "interval") else None

    def _headings(self, text: pd.DataFrame) -> dict[str, str]:
        headings: dict[str, str] = {}
        for name in text.columns:
            role = self._role(text[name])
            if role in headings:
                raise DataError(
                    f"The columns {headings[role]!r} and {name!r} both hold the {role}. Rename "
                    "one, or leave it out with `set_aside` (--set-aside)."
                )
            if role is not None:
                headings[role] = name
                self._note_level(name if role not in LABELS else "")
            elif any(map(cells.holds_number, text[name])):
                self.unread[name] = "It holds numbers under a heading that is not known."
        return headings

    def _note_level(self, name: str) -> None:
        if (level := wording.stated_level(name)) is not None:
            self._set_level(level)

    def _set_level(self, level: float) -> None:
        if self.level not in (None, level):
            raise DataError("The table has limits at two levels. Verify each level on its own.")
        self.level = level

    def _read_line(self, labels: Cells, line: Cells) -> None:
        name = "" if isinstance(self.result, MaxCombo) else labels.get("quantity", "")
        given = line.pop("time", "")
        time = None if cells.is_blank(given) else float(cells.printed_number(given, False) or "nan")
        for role in PAIRS.keys() & line.keys():
            if cell := line.pop(role):
                events, _, n = cell.partition("/")
                line.update(zip(PAIRS[role], (events.strip(), n.strip()), strict=True))
        parts = {role: line.pop(role) for role in (*PARTS, "interval") if role in line}
        main = self._named(name, labels, parts, time) if name else None
        if name and main is None:
            if any(map(cells.holds_number, line.values())):
                self.unread[name] = f"The quantity {name!r} is not known."
            return
        headed = {self._headed(role, labels, time): (role, cell) for role, cell in line.items()}
        for key, (role, cell) in headed.items():
            self._add(key, "p_value" if role.endswith("@p") else "estimate", cell)
        if main is None and not all(map(cells.is_blank, parts.values())):
            main = self._implied(list(headed), labels, time)
            if main in headed and "estimate" in parts:  # as in SAS, beside the hazard ratio
                parts["coef"] = parts.pop("estimate")
        if main is not None:
            for part, cell in parts.items():
                self._add(main, part, cell)
        keys = [*headed, *([] if main is None else [main])]
        if time is not None and all(key.time != time for key in keys):
            self.unread[f"time {given}"] = "No quantity on its line is taken at that time."

    def _named(self, name: str, labels: Cells, parts: Cells, time: float | None) -> Key | None:
        """The quantity that a line calls itself. A line named "p-value" continues the one above."""
        quantity, stated = wording.quantity_of(name)
        test = meaning(name, wording.P_VALUES)
        above = self._above.pop(labels.get("arm", ""), None)
        if test or (role_of(name) == "p_value" and above):
            if "estimate" in parts and cells.is_blank(parts.get("p_value", "")):
                parts["p_value"] = parts.pop("estimate")
            return self._key(test, labels, None) if test else above
        if quantity is None:
            in_name = re.findall(r"[=<:].*|\d*\.\d+", name)
            if any(map(cells.holds_number, [*parts.values(), *in_name])):
                self.unread[name] = f"The quantity {name!r} is not known."
            return None
        self._note_level(name)
        key = self._key(quantity, labels, time if stated is None else stated)
        self._above[labels.get("arm", "")] = key
        return key

    def _headed(self, role: str, labels: Cells, time: float | None) -> Key:
        quantity, _, stated = role.partition("@")
        return self._key(quantity, labels, time if stated in ("", "p") else float(stated))

    def _implied(self, headed: list[Key], labels: Cells, time: float | None) -> Key:
        """The quantity that a line's estimate, limits and p-value belong to."""
        keys = [key for key in headed if key.quantity not in (*COUNTS, "p_interaction")]
        if len(keys) == 1:
            return keys[0]
        if not keys and isinstance(self.result, MaxCombo | Subgroups):
            quantity = "test" if isinstance(self.result, MaxCombo) else "hazard_ratio"
            return self._key(quantity, labels, None)
        if not keys and self.headings.get("time", "").casefold() == "tau":
            return self._key("rmst", labels, time)
        raise DataError(
            "It is not clear which quantity a line's estimate, limits or p-value belong to. Give "
            "each quantity a line of its own, and name it in a `quantity` column."
        )

    def _key(self, quantity: str, labels: Cells, time: float | None) -> Key:
        subject = self.subjects.of(labels, quantity.endswith(CONTRASTS))
        if quantity == "p_interaction":
            subject = subject.partition("=")[0]
        is_timed = quantity.startswith(("survival", "incidence", "rmst"))
        return Key(quantity, subject, time if is_timed else None)

    def _add(self, key: Key, part: str, cell: str) -> None:
        is_own_control = key.subject == self.subjects.control and key.quantity.endswith(CONTRASTS)
        if is_own_control and cells.is_reference(cell):
            return
        if cells.is_blank(cell):
            # A blank estimate, or a blank limit of a quantile, is claimed not to be estimable.
            is_optional = key.quantity in (*COUNTS, "p_interaction")
            if (part == "estimate" and not is_optional) or (
                part in LIMITS and key.quantity in QUANTILES
            ):
                self.entries.append(Entry(key, part, ""))
            return
        value, rest = ("", cell) if part == "interval" else cells.split_estimate(cell)
        if value:
            self.entries.append(Entry(key, part, value))
        if rest and key.quantity in COUNTS:
            self.entries.append(Entry(key, "share", rest[1:-1].removesuffix("%")))
        elif rest:
            limits = zip(LIMITS, cells.split_interval(rest), strict=True)
            self.entries += [Entry(key, *limit) for limit in limits]

    def _read_numbers(self) -> None:
        commas = cells.has_decimal_commas(entry.text for entry in self.entries)
        self.entries = [
            entry._replace(text=entry.text and cells.printed_number(entry.text, commas))
            for entry in self.entries
        ]
        # A survival above one is a percentage, and then so are the table's others.
        shares = [
            i
            for i, (key, part, text) in enumerate(self.entries)
            if key.quantity.startswith(("survival", "incidence"))
            and part in ("estimate", "std_error", *LIMITS)
            and text
        ]
        estimates = [self.entries[i].text for i in shares if self.entries[i].part == "estimate"]
        if any(abs(printed_float(text)) > 1 for text in estimates):
            for i in shares:
                entry = self.entries[i]
                self.entries[i] = entry._replace(text=cells.printed_number(f"{entry.text}%", False))
