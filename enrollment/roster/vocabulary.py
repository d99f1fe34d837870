"""The headings and words that personnel systems, directories and time clocks usually write."""

import re
from enum import StrEnum, auto

from enrollment.roster.terms import ACTIVE, LAPSED
from enrollment.text import fold_accents


class Field(StrEnum):
    ID = auto()
    NAME = auto()
    FIRST_NAME = auto()
    LAST_NAME = auto()
    VALID_FROM = auto()
    VALID_UNTIL = auto()
    CARD = auto()
    GROUPS = auto()
    STATUS = auto()
    ACTIVE = auto()  # a status in which yes means active
    SUSPENDED = auto()  # and one in which it means lapsed


DATES = (Field.VALID_FROM, Field.VALID_UNTIL)
STATUSES = (Field.STATUS, Field.ACTIVE, Field.SUSPENDED)

WHO = "(employee|emp|staff|person|personnel|member|membership|student|worker|user|payroll|cardholder)"
NUMBER = "(id|number|no|nr|num|code)"
OF = "(access|contract|employment|membership|account|valid|validity)"
STARTS = "(starts?|hire|hired|rehire|join|joined|joining|activation)"
ENDS = "(ends?|expiry|expires|expiration|term|termination|leaving|exit|separation|deactivation)"
# Matched against a heading's letters alone, without accents or anything in brackets.
HEADINGS = {
    Field.ID: f"id|idnumber|idno|{WHO}{NUMBER}|samaccountname|enno|acno|enroll?{NUMBER}"
    "|(personal|pers|mitarbeiter|mitglieds)(nummer|nr)|sicilno|personelno|matricule"
    "|(numero|n|no|id)(de)?empleado",
    Field.NAME: f"({WHO}|full|display)?name|ad[i]?soyad[i]?|nombrecompleto",
    Field.FIRST_NAME: "(first|given|fore)names?|vorname|prenom|nombre|adi?",
    Field.LAST_NAME: "(last|family|sur)name|nachname|familienname|nom|apellidos?|soyadi?",
    Field.VALID_FROM: f"{OF}?from|{OF}?{STARTS}(date|on)?|date(of)?{STARTS}"
    "|gultig(ab|von)|eintritt(sdatum)?|fecha(de)?(alta|inicio)|(isegiris|baslangic)tarihi|dated(entree|edebut)",
    Field.VALID_UNTIL: f"{OF}?(until|till)|valid(to|thru|through)|(?!term$){OF}?{ENDS}(date|on)?"
    f"|date(of)?{ENDS}"
    "|lastworkingday|gultigbis|austritt(sdatum)?|fecha(de)?(baja|fin)|(istencikis|bitis)tarihi|datede(sortie|fin)",
    Field.CARD: f"(access)?(card|badge|fob){NUMBER}?|(karten|ausweis)(nummer|nr)|kartno|tarjeta",
    Field.GROUPS: "(access)?groups?|gruppen?|grupos?|grup|groupes?",
    Field.STATUS: f"({WHO}|employment|account)?status|durum|statut",
    Field.ACTIVE: "(is|account)?(active|enabled)|aktiv|activo|aktif",
    Field.SUSPENDED: "(is|account)?(suspended|disabled|inactive|terminated|termd|blocked)|gesperrt",
}
# A word of an unknown heading which suggests that the column can end someone's access.
TELLING_WORD = re.compile(
    r"end(s|ed|e|ing|date)?|.*(expir|status|ablauf|austritt).*|term(in.*|d|date)?|until|till?|to|thru|bis"
    r"|leav.*|left|exit|depart(ed|ure)|resign.*|cancel.*|lapse.*"
    r"|(in|de)?acti[vf](e|ated)?|(en|dis)abled|state|standing|control|(b)?locked"
)
# Dates that bear on nobody's access.
OTHER_DATE = re.compile(
    r"birth|dob|born|geburt|nacimiento|dogum|naissance|review|creat|modif|updat|chang|log[io]n"
)

YES = {"yes", "y", "true", "1", "x", "ja", "wahr", "si", "evet", "oui"}
NO = {"no", "n", "false", "0", "nein", "falsch", "hayir", "non"}
ACTIVE_WORDS = re.compile("active|enabled|current|employed|aktiv|activo|aktif|actif")
LAPSED_WORDS = re.compile(
    "suspended|lapsed|inactive|((in)?voluntarily )?terminated( for cause)?|left|leaver|disabled"
    "|cancell?ed|expired"
    "|resigned|retired|deceased|blocked|inaktiv|ausgetreten|gesperrt|inactivo|pasif|inactif"
)
NOTHING = {"-", "\u2013", "\u2014", "n/a", "null", "\\n", "0000-00-00", "0001-01-01", "00.00.0000"}
NO_END = {"never", "unlimited", "indefinite", "permanent", "no end", "unbefristet"}
NO_END |= {"0", str(2**63 - 1)}  # Active Directory's


def usual_field(heading: str) -> Field | None:
    letters = re.sub(r"\(.*?\)|\[.*?\]|[^a-z]", "", plain(heading[:200]).replace("#", "no"))
    return next((field for field, pattern in HEADINGS.items() if re.fullmatch(pattern, letters)), None)


def usual_status(word: str, field: Field = Field.STATUS) -> str | None:
    word = plain(word).removesuffix(".")
    if field is not Field.STATUS and (word in YES or word in NO):
        return ACTIVE if (word in YES) == (field is Field.ACTIVE) else LAPSED
    return ACTIVE if ACTIVE_WORDS.fullmatch(word) else LAPSED if LAPSED_WORDS.fullmatch(word) else None


def is_telling(heading: str) -> bool:
    words = re.findall("[a-z]+", plain(re.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:200])))
    return any(map(TELLING_WORD.fullmatch, words))


def plain(text: str) -> str:
    return fold_accents(text).replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
