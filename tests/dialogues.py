"""A small model-written corpus of conversations with a kitchen assistant."""

import itertools
import random

from hvparse import Example, parse_meaning

DISHES = ["pasta", "rice", "eggs", "bread", "soup", "tea"]
PLACES = ["Verdi", "Lotus", "Kasbah", "Fjord", "Olmo", "Sakura"]


def turn(text, meaning, context=None, prompt=None):
    return Example(text, parse_meaning(meaning), context=context, prompt=prompt)


def kitchen():
    rng = random.Random(0)
    turns = []
    for dish, place in itertools.product(DISHES, PLACES[:4]):
        n, m, people, hour = rng.sample(range(2, 12), 4)
        timer = f'timer(name="{dish}", minutes={n})'
        table = f'book(place="{place}", people={people}, hour={hour})'
        change = rng.choice(["make it {} instead", "no, {}", "actually {}", "change it to {}"])
        turns += [
            turn(f"set a {dish} timer for {n} minutes", timer),
            turn(f"start a timer for {m} minutes", f"timer(minutes={m})"),
            turn(change.format(m), f'timer(name="{dish}", minutes={m})', timer),
            turn(f"book {place} for {people} people at {hour}", table),
            turn(f"i want a table at {place}", f'book(place="{place}")'),
            turn(change.format(m), f'book(place="{place}", people={people}, hour={m})', table),
            turn(
                f"for {people}",
                f'book(place="{place}", people={people})',
                f'book(place="{place}")',
                "How many of you are coming?",
            ),
            turn(
                f"for {hour}",
                f'book(place="{place}", hour={hour})',
                f'book(place="{place}")',
                "What time would you like?",
            ),
            turn(
                rng.choice(["yes", "yes please", "sounds good"]),
                f'book(place="{place}", people={people})',
                f'book(people={people}), offer(name="{place}")',
            ),
            turn(
                rng.choice(["somewhere else", "not that one"]),
                f"book(people={people})",
                f'book(people={people}), offer(name="{place}")',
            ),
        ]
    return turns
