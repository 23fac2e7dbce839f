"""Made-up inputs for the report's tests, and a way to read a page without a browser."""

import json
import random
import re

import polars as pl

SUBJECTS = {
    "english": ["flour dough oven crust loaf yeast", "chain gear brake wheel pedal tyre"],
    "scripts": ["خبز دقيق فرن عجين خميرة رغيف", "火车 车站 车票 乘客 铁路 行李"],
}


def data_of(path):
    page = path.read_text("utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])


def texts_of(examples):
    """Every text that a topic's panel quotes, parents included."""
    quoted = examples["typical"] + examples["random"]
    parents = [each["parent"].get("text") for each in quoted if "parent" in each]
    return [each["text"] for each in quoted] + [text for text in parents if text]


def threads_about(subjects, n_threads=12, size=6, *, chain=False, tail=""):
    """Thread t is on subject t modulo their number. Replies answer the root or form a chain."""
    lots = random.Random(0)
    rows = [
        {
            "id": f"{thread}-{place}",
            "parent_id": f"{thread}-{place - 1 if chain else 0}" if place else None,
            "text": " ".join(lots.sample(subjects[thread % len(subjects)].split(), 4)) + tail,
        }
        for thread in range(n_threads)
        for place in range(size)
    ]
    return pl.DataFrame(rows)


def many_subjects(count):
    letters = "bcdfghjklmnprstvz"
    stems = [f"{first}a{second}o" for first in letters for second in letters][:count]
    return [" ".join(stem + ending for ending in "klmnpr") for stem in stems]
