"""Values among other words, which must neither split them nor be taken into them."""

import pytest
from phrases import NOW, cases, shown

import hvparse
from hvparse import Utterance, find_values

# With no space in it, a value covers no more text than its pieces do.
UNSPACED = {
    "en": "wait 1h30m please = 5400s\nlog 2026-03-14T15:00-05:00 here = 2026-03-14 15:00:00-05",
    "zh": "把音量调到二十五 = 25\n走了三点五公里 = 3.5\n周一下雨吗 = 2026-03-16",
    "ja": "予約は5月5日です = 2026-05-05",
    "ko": "2박 3일로 예약 = 172800s",
}
COUNTED = {
    "en": """
keep it at 20 degrees = 20
June 5 20 guests = 2026-06-05; 20
in 5 working days = 5
buy at 5 € = 5 EUR
at 7 $20 each = 19:00; 20 USD
stop after 2 hours = 2026-03-10 11:30
about 100 hours = 360000s
pay $12.50 tomorrow = 12.5 USD; 2026-03-11
a table for 2 in May = 2; 2026-05-01
""",
    "de": "um 2 Grad wärmer = 2\nam Freitag 2 Karten = 2026-03-13; 2",
    "nl": "om een tafel te boeken = 1\nbetaal 12,50 morgen = 12.5; 2026-03-11",
    "es": "mesa para 2 en mayo = 2; 2026-05-01\nel sábado 4 personas = 2026-03-14; 4",
    "ru": "на 1 день = 86400s\nномер на 3 ночи = 259200s\nразбуди в 3 ночи = 03:00",
}
ALTERNATIVES = {
    "en": """
the 3rd and 4th of May = 2026-05-03; 2026-05-04
say 7 or 8 am = 07:00; 08:00
at 7 or 8 people = 19:00; 8
two or three hundred = 200; 300
buy 2 and 5 dollars = 2; 5 USD
$5 to 10 million = 5000000 USD; 10000000 USD
open 13:00 -15:00 = 13:00; 15:00
""",
    "fr": "le 3 ou 4 mai = 2026-05-03; 2026-05-04\nouvert 14h-16h = 14:00; 16:00",
    "it": "alle 7,30 = 07:30\ntra un'ora e mezza = 2026-03-10 11:00",
}
AMOUNTS = {
    "en": """
a thirty second timer = 30s
cut five eighths off = 0.625
warm it to 2700K = 2700
send 1.200 euros = 1200 EUR
fuel at 1.799 euros = 1.799 EUR
send 1.200 KWD = 1.2 KWD
it is $-50 = -50 USD
half an hour and 5 minutes = 2100s
leave 7.30 tomorrow = 2026-03-11 07:30
call at 3pm GMT+2 = 15:00:00+02
""",
    "pt": "manda 5 mil reais = 5000 BRL",
    "de": "zahle zwölfhundert Euro = 1200 EUR\nnur 20,- € = 20 EUR",
    "nl": "zeg zeven dertig = 7; 30",
    "hi": "साढ़े तीन सौ = 350",
    "vi": "gửi 1 triệu 2 = 1200000\nhai trăm rưỡi = 250",
    "ar": "خمسة وعشرين دقيقة = 1500s",
}
SET_PHRASES = {
    "en": "a few hundred dollars = nothing\nsongs of the 80s = nothing",
    "de": "guten Morgen = nothing\njeden Morgen um 7 = 07:00",
    "es": "sube el 20% = 20\nal menos 5 = 5",
    "fr": "au moins 20 euros = 20 EUR",
    "tr": "yüzde 20 = 20",
    "zh": "请快一点 = nothing",
}


@pytest.mark.parametrize(
    ("language", "text", "meant"),
    [
        (language, *case)
        for tables in (UNSPACED, COUNTED, ALTERNATIVES, AMOUNTS, SET_PHRASES)
        for language, table in tables.items()
        for case in cases(table)
    ],
)
def test_values(language, text, meant):
    assert shown(find_values(text, language, NOW)) == meant


def test_an_alternative_is_not_remembered_without_the_other():
    examples = [
        (f"free on {day} {month}", f'free(day="2026-{number:02}-{day:02}")')
        for day, (number, month) in enumerate([(4, "April"), (7, "July"), (8, "August")], start=11)
    ]
    examples += [("free on 1 or 2 May", 'free(day="2026-05-01", day="2026-05-02")')] * 3
    parser = hvparse.train(((Utterance(text, NOW), given) for text, given in examples), jobs=1)
    for number, month in [(5, "May"), (6, "June")]:
        meaning = parser.parse(f"free on 3 or 4 {month}", now=NOW).meaning
        assert str(meaning) == f'free(day="2026-0{number}-03", day="2026-0{number}-04")'
