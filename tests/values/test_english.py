"""What people say in English, with the values that they mean. `NOW` is a Tuesday."""

import datetime

import pytest
from phrases import NOW, cases, shown

from hvparse import find_values

NUMBERS = """
forty-two = 42
a dozen = 12
1.5k = 1500
2.5 million = 2500000
half a million = 500000
twenty five hundred = 2500
nine hundred and ninety-nine thousand and nine = 999009
three lakh = 300000
1,00,000 = 100000
1,234.56 = 1234.56
10 000 = 10000
two and three quarters = 2.75
2 1/2 = 2.5
1½ = 1.5
three point one four = 3.14
point oh five = 0.05
negative eight = -8
−7 = -7
+30 = 30
007 = 7
the hundred and first guest = ordinal 101
my 22nd try = ordinal 22
"""
DATES = """
tmrw = 2026-03-11
the day after tomorrow = 2026-03-12
tuesday = 2026-03-17
next friday = 2026-03-20
this coming friday = 2026-03-13
the friday after next = 2026-03-20
last friday = 2026-03-06
friday last week = 2026-03-06
Thurs., Apr. 9 = 2026-04-09
april the ninth = 2026-04-09
the ninth of april twenty twenty seven = 2027-04-09
March 3 = 2027-03-03
Sunday, March 8 = 2026-03-08
friday the 13th = 2026-03-13
on the 31st of next month = nothing
4/9 = 2026-04-09
25/12/26 = 2026-12-25
2026-04-09 = 2026-04-09
feb 29 = 2028-02-29
the first monday of april = 2026-04-06
the last day of february 2028 = 2028-02-29
end of the month = 2026-03-31
three sundays from now = 2026-03-29
a week from tomorrow = 2026-03-18
2 days before christmas = 2026-12-23
good friday 2027 = 2027-03-26
thanksgiving = 2026-11-26
ten days ago = 2026-02-28
"""
TIMES = """
7:30pm = 19:30
730 p.m. = 19:30
12:10 am = 00:10
12 noon = 12:00
quarter to one pm = 12:45
twenty five past six in the evening = 18:25
eleven oh five am = 11:05
at five to ten = 09:55
ten in the afternoon = 22:00
1 at night = 01:00
at 7 = 19:00
07:15 = 07:15
tomorrow at 3 = 2026-03-11 15:00
tomorrow at 8 = 2026-03-11 08:00
tonight before nine = 2026-03-10 21:00
last night at 1 = 2026-03-10 01:00
friday at midnight = 2026-03-14 00:00
at seven thirty tomorrow morning = 2026-03-11 07:30
next week at noon on friday = 2026-03-20 12:00
in an hour and a half = 2026-03-10 11:00
20 mins ago = 2026-03-10 09:10
2026-03-14T10:30 = 2026-03-14 10:30
"""
AMOUNTS = """
half an hour = 1800s
three quarters of an hour = 2700s
1h30m = 5400s
2 hours ten = 7800s
a 45-minute timer = 2700s
five more minutes = 300s
a fortnight = 1209600s
$20.50 = 20.5 USD
twenty dollars and five cents = 20.05 USD
a buck fifty = 1.5 USD
€1.5m = 1500000 EUR
-$7 = -7 USD
30 CAD = 30 CAD
50 cents = 0.5 None
"""
RANGES = """
from the 3rd to the 7th of June = 2026-06-03; 2026-06-07
June 3-7 = 2026-06-03; 2026-06-07
dec 28 - jan 3 2028 = 2027-12-28; 2028-01-03
from saturday until wednesday = 2026-03-14; 2026-03-18
Mon-Fri = 2026-03-16; 2026-03-20
from 7 to 9 pm = 19:00; 21:00
11-1pm = 11:00; 13:00
friday 10pm to 2am = 2026-03-13 22:00; 2026-03-14 02:00
on monday from 9 to 5 = 2026-03-16 09:00; 2026-03-16 17:00
2 to 3 hours = 7200s; 10800s
$5-10 = 5 USD; 10 USD
two to three thousand = 2000; 3000
between one hundred and two hundred = 100; 200
from -60 to -10 = -60; -10
"""
NEIGHBOURS = """
a table for 2 at 7 pm = 2; 19:00
pay on April 3, 1200 dollars = 2026-04-03; 1200 USD
send 20 dollars 5 times = 20 USD; 5
for 2 hours 3 people = 7200s; 3
a 2 night stay = 172800s
5 nights from friday = 432000s; 2026-03-13
see you at 5. May I bring one? = 17:00; 1
it is on Monday. 3 of us are coming = 2026-03-16; 3
we sat in the sun, and may march on = nothing
call 555-123-4567 about version 1.2.3 in room A2 = nothing
the 31st of February = nothing
at 25:70 = nothing
29/02/2027 = nothing
"""


@pytest.mark.parametrize(
    ("text", "meant"), cases(NUMBERS, DATES, TIMES, AMOUNTS, RANGES, NEIGHBOURS)
)
def test_values(text, meant):
    assert shown(find_values(text, "en", NOW)) == meant


@pytest.mark.parametrize(
    ("text", "grain", "until"),
    [
        ("next week", "week", None),
        ("in June", "month", None),
        ("at 5 pm", "hour", None),
        ("this weekend", "day", datetime.date(2026, 3, 16)),
        ("the next 3 days", "day", datetime.date(2026, 3, 14)),
        ("tomorrow morning", "hour", datetime.datetime(2026, 3, 11, 12)),
        ("an hour and 5 minutes", "minute", None),
    ],
)
def test_grains_and_stretches(text, grain, until):
    (value,) = find_values(text, "en", NOW)
    assert (value.grain, value.until) == (grain, until)
