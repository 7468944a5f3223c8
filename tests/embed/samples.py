"""Pictures and texts to test on: parts of scikit-learn's two photographs, and made-up tickets."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_image

TICKETS = {
    "billing": (
        ["I was charged twice for", "Please refund the fee on", "Why is the price so high on"],
        ["my last invoice", "the monthly bill", "our annual subscription", "the card payment"],
    ),
    "delivery": (
        ["The courier has lost", "When will the driver bring", "There is no tracking number for"],
        ["my parcel", "the package I ordered", "our shipment", "the box from your warehouse"],
    ),
    "login": (
        ["I forgot the password for", "Two-factor codes fail on", "I am locked out of"],
        ["my account", "the sign-in page", "our user profile", "the admin login"],
    ),
}
ENDINGS = [".", ", and nobody has answered me since Monday.", " - could your team look into it?"]


def tickets():
    rows = [
        (f"{start} {subject}{ending}", topic)
        for topic, (starts, subjects) in TICKETS.items()
        for start, subject, ending in product(starts, subjects, ENDINGS)
    ]
    return pd.DataFrame(rows, columns=["text", "topic"])


@cache
def photograph(name):
    return Image.fromarray(load_sample_image(f"{name}.jpg"))


def view(name, seed):
    """A part of the photograph that shows its subject, turned a little."""
    generator = np.random.default_rng(seed)
    x, y = {"china": (215, 200), "flower": (320, 220)}[name] + generator.integers(-30, 31, 2)
    turned = photograph(name).rotate(generator.uniform(-25, 25), Image.BICUBIC, center=(x, y))
    half = generator.integers(80, 110)
    return turned.crop((x - half, y - half, x + half, y + half)).resize((160, 160))


def photo_folder(folder, each=16):
    for name in ("china", "flower"):
        (folder / name).mkdir(parents=True)
        for seed in range(each):
            view(name, seed).save(folder / name / f"{seed:02}.jpg", quality=90)
    return folder


def plate(seed, flaw=None):
    """A grainy plate with a grid of holes, and a scratch that starts at `flaw`."""
    generator = np.random.default_rng(seed)
    grain = generator.normal(170, 12, (56, 56)).clip(0, 255).astype(np.uint8)
    image = Image.fromarray(grain).resize((224, 224), Image.BICUBIC)
    pen, (left, top) = ImageDraw.Draw(image), generator.integers(20, 32, 2)
    for x, y in product(range(left, 210, 56), range(top, 210, 56)):
        pen.ellipse((x - 7, y - 7, x + 7, y + 7), 40)
    if flaw:
        x, y = flaw
        pen.line([(x, y), (x + 14, y + 6), (x + 18, y + 20), (x + 34, y + 26)], 60, 3)
    return image
