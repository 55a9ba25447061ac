"""Idioms, regions, and spelling as people type it. `NOW` is Tuesday, 10 March 2026, at 9:30."""

import importlib.resources

import pytest
from phrases import NOW, cases, shown

from hvparse import find_values

PHRASES = {
    "de": """
dreitausendundzwölf = 3012
fuenfundvierzig = 45
zweieinhalb = 2.5
1.500 = 1500
montagabend um halb acht = 2026-03-16 19:30
fünf vor halb neun morgens = 08:25
morgen früh um 6 = 2026-03-11 06:00
heute morgen um 8 = 2026-03-10 08:00
um 8 am Freitag = 2026-03-13 08:00
so gegen 20 Uhr = 20:00
am 10.12. = 2026-12-10
vom 3. bis 7. Juni = 2026-06-03; 2026-06-07
eine Dreiviertelstunde = 2700s
vor einem Monat = 2026-02-10
im 3. Quartal 2027 = 2027-07-01
3 Euro 50 = 3.5 EUR
""",
    "de-CH": "1'500.50 Franken = 1500.5 CHF",
    "fr": """
quatre vingt douze = 92
septante-cinq = 75
dix-sept = 17
1 250,75 € = 1250.75 EUR
il a 3 enfants = 3
table pour 4 à 20h = 4; 20:00
lundi 16 à 9h = 2026-03-16 09:00
de 9 à 17h = 09:00; 17:00
demain a 8h30 = 2026-03-11 08:30
midi moins le quart = 11:45
ce soir à huit heures et demie = 2026-03-10 20:30
pendant 2h30 = 9000s
un quart d'heure = 900s
mardi en huit = 2026-03-17
du 3 au 7 aout = 2026-08-03; 2026-08-07
""",
    "es": """
veintidos = 22
mañana a las 8 de la noche = 2026-03-11 20:00
mañana por la mañana a las ocho y media = 2026-03-11 08:30
a las doce menos cuarto = 11:45
hora y media = 5400s
hace dos días = 2026-03-08
de 2 a 3 = 2; 3
una noche = 86400s
el 4/7 = 2026-07-04
1.500 euros = 1500 EUR
""",
    "es-MX": "1,500 pesos = 1500 MXN\n$200 = 200 MXN\ncuarto para las ocho de la noche = 19:45",
    "it": """
duemilacinquecento = 2500
due milioni e mezzo = 2500000
stasera alle nove e un quarto = 2026-03-10 21:15
tra mezz'ora = 2026-03-10 10:00
dalle 14 alle 16 = 14:00; 16:00
lunedi prossimo = 2026-03-16
10 euro e 50 = 10.5 EUR
sabato 14 alle ore 9 = 2026-03-14 09:00
""",
    "pt": """
duzentos e cinquenta e três = 253
na segunda às 15h = 2026-03-16 15:00
meio-dia e meia = 12:30
uma hora e meia = 5400s
quinze pras oito da noite = 19:45
daqui a 2 horas = 2026-03-10 11:30
mil novecentos e noventa = 1990
das 9h às 11h = 09:00; 11:00
R$ 1.500,00 = 1500 BRL
""",
    "nl": """
tweeëntwintig = 22
morgenavond om half acht = 2026-03-11 19:30
kwart over drie 's middags = 15:15
anderhalf uur = 5400s
2 voor 3 personen = 2; 3
tweeënhalf uur = 9000s
van 3 t/m 7 juni = 2026-06-03; 2026-06-07
""",
    "en-GB": "4/9 = 2026-09-04\nhalf seven tonight = 2026-03-10 19:30\n20 quid = 20 GBP",
    "sv": "imorgon klockan halv åtta = 2026-03-11 07:30",
    "nb": "attende = ordinal 18\nåttende = ordinal 8",
    "ru": "в пятницу в 3 часа дня = 2026-03-13 15:00\nбез четверти восемь вечера = 19:45",
    "uk": "завтра о сьомій вечора = 2026-03-11 19:00",
    "pl": "dwudziestego trzeciego maja = 2026-05-23",
    "tr": "YARIN akşam yedi buçukta = 2026-03-11 19:30",
    "zh": """
下周三下午三点半 = 2026-03-18 15:30
三千五 = 3500
一百零五 = 105
两个半小时 = 9000s
二〇二七年三月五号 = 2027-03-05
三块五 = 3.5 CNY
""",
    "zh-TW": "兩百元 = 200 TWD",
    "ja": "明日の午後3時から5時まで = 2026-03-11 15:00; 2026-03-11 17:00",
    "ko": "사과 두 개 주세요 = 2\n내일 오후 세 시 반 = 2026-03-11 15:30",
    "ar": "غدا الساعة السابعة والنصف مساء = 2026-03-11 19:30\n٥ أبريل = 2026-04-05",
    "hi": "कल शाम साढ़े पांच बजे = 2026-03-11 17:30",
    # No table has these.
    "sk": "zajtra = 2026-03-11\n2 hodiny = 7200s\n20 eur = 20 EUR",
    "sw": "kesho = 2026-03-11\nsaa 2 = 7200s",
}


@pytest.mark.parametrize(
    ("language", "text", "meant"),
    [(language, *case) for language, table in PHRASES.items() for case in cases(table)],
)
def test_values(language, text, meant):
    assert shown(find_values(text, language, NOW)) == meant


def test_every_table_loads():
    tables = importlib.resources.files("hvparse.values") / "idioms"
    languages = {file.name.removesuffix(".toml") for file in tables.iterdir()} - {"common"}
    assert len(languages) > 7
    for language in languages:
        assert shown(find_values("2026-04-09", language, NOW)) == "2026-04-09"
