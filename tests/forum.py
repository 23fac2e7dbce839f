"""Made-up conversations on three subjects, of any size."""

import random

import polars as pl

SUBJECTS = {
    "bread": "dough flour loaf oven crust yeast starter knead",
    "bike": "chain gear wheel brake pedal tyre saddle spoke",
    "garden": "soil tomato compost seedling roots leaves shade slugs",
}


def forum(n_threads=30, seed=0):
    """Threads of six messages, with the subject in the column `label`."""
    chance = random.Random(seed)
    rows = []
    for thread in range(n_threads):
        label = list(SUBJECTS)[thread % 3]
        for place in range(6):
            words = chance.choices(SUBJECTS[label].split(), k=chance.randint(1, 6))
            words += chance.choices(" ".join(SUBJECTS.values()).split(), k=chance.randint(0, 1))
            parent = f"t{thread}-{chance.randrange(place)}" if place else None
            rows.append((f"t{thread}-{place}", parent, " ".join(words), label))
    return pl.DataFrame(rows, ["id", "parent_id", "text", "label"], orient="row")


def files_of(folder):
    """The bytes of the files that people read."""
    names = ["messages.csv", "topics.csv", "manifest.json", "report.html"]
    return {name: (folder / name).read_bytes() for name in names}
