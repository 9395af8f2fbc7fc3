"""Tells English from everything else, which is all that choosing a model needs.

Language detectors are unreliable on a few words, and each false alarm here costs a large download. So a text counts
as foreign only on evidence: another script, another language's commonest words, or words that English lacks.
"""

import re
from collections.abc import Callable
from unicodedata import name, normalize

ENGLISH_WORDS = """
about after and any anything are at back be been but buy by can could did does doesn't don't for from get give got had
has have hello help hi how i i'd i'm if is isn't it it's know like make much my need new not of or our please send
should show tell thanks that the there these they this time to up us want we what what's when where which who why with
would you your
"""
# Each is common in its language and is not an everyday English word.
FOREIGN_WORDS = {
    "French": """je j'ai tu il nous vous mon mes votre vos le les un une des du ce cette est c'est sont suis que qui
        quel quelle quand combien pourquoi pas ne et ou avec sur dans veux voudrais peux avez faire bonjour merci""",
    "Spanish": """el los las una mi mis su es esta este estoy donde cuando cuanto cual como quiero puedo tengo tiene
        tienen necesito por para del en y muy hola gracias""",
    "German": """ich wir sie mein meine meinen der das ein eine einen ist sind und nicht wo wann wie wer ihr haben habe
        kann bitte mit auf zu von gibt kostet danke""",
    "Italian": "io mio mia gli che non sono dov'è quanto quando questo questa voglio vorrei posso della di grazie",
    "Portuguese": "eu meu minha uma os onde quero tem nao voce voces obrigado qual",
    "Dutch": "ik mijn het een niet waar wanneer hoe wil jullie hebben graag deze",
    "Nordic": "jag jeg hvor mitt och og inte ikke vill vil har det hur",
    "Polish": "gdzie jest moja moje nie czy jak chce ile kiedy",
    "Turkish": "nerede bir bu icin istiyorum nasil kadar merhaba",
    "Malay": "saya anda ini itu yang tidak mana apa berapa bisa ingin mau kapan",
    "Pinyin": "wode zai nali shenme zenme duoshao yao",
}
ENGLISH = frozenset(ENGLISH_WORDS.split())
FOREIGN = frozenset(" ".join(FOREIGN_WORDS.values()).split())
WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
NOT_PROSE = re.compile(r"https?://\S+|\S+@\S+|[A-Za-z-]*\d[A-Za-z\d-]*")
RARE_WORD_PIECES = 3


def is_english(text: str, pieces: Callable[[str], int]) -> bool | None:
    """None if the signs are too weak. `pieces` says into how many parts the English model must break a word."""
    prose = NOT_PROSE.sub(" ", normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    english = foreign = 0.0
    for place, written in enumerate(WORD.findall(prose)):
        word = written.lower()
        may_be_name = place > 0 and written.istitle()
        if other_script := sum(not name(letter, "").startswith(("LATIN", "APOS")) for letter in word):
            foreign += max(1, other_script / 3)
        elif word in ENGLISH:
            english += 1
        elif word in FOREIGN:
            foreign += 0.5 if may_be_name else 1
        elif not word.isascii():
            foreign += 0.5 if may_be_name or pieces(word) == 1 else 1
        elif pieces(word) < RARE_WORD_PIECES:
            english += 0.15
        elif not may_be_name:
            foreign += 0.4
    if foreign > english:
        return False if foreign >= 1 else None
    return True
