"""The Learn page: experiments to run, and what each detector says about itself."""

from functools import cache
from itertools import groupby
from urllib.parse import quote, urlencode

from dash import html
from dash.development.base_component import Component

from outlier_app.comparison.lessons import LESSONS, Lesson
from outlier_app.datasets.catalogue import DATASETS, load_dataset
from outlier_app.detectors import Detector, Paper
from outlier_app.figures.images import table_image

from ..components.controls import aria, caption, known_detectors
from ..components.page import Page


@cache
def layout() -> Component:
    every = known_detectors(with_pyod=False).values()
    families = {name: list(own) for name, own in groupby(every, lambda each: each.info.family)}
    contents = {"Experiments": "experiments", **{name: _anchor(name) for name in families}}
    sections = [
        html.H1("Learn by trying"),
        html.P(
            "No detector is best on every table: each has its own idea of what is odd. Run an "
            "experiment to see two ideas disagree, then change it and see what holds. In the "
            "pictures, the known outliers are red.",
            className="lead",
        ),
        html.H2("Experiments", id="experiments"),
        html.Div([_experiment(lesson) for lesson in LESSONS.values()], className="cards"),
    ]
    for family, members in families.items():
        sections.append(html.H2(family, id=_anchor(family)))
        sections.append(html.Div([_detector(each) for each in members], className="cards"))
    links = [html.A(name, href=f"#{anchor}") for name, anchor in contents.items()]
    index = html.Nav(links, className="contents", **aria(label="On this page"))
    return html.Div([index, html.Div(sections, className="reading")], className="learn")


def _experiment(lesson: Lesson) -> Component:
    name = aria(label=f"Run the experiment: {lesson.title}")
    children = [
        html.Img(src=table_image(load_dataset(lesson.dataset)), alt=""),
        html.Span(lesson.title, className="topic"),
        html.H3(lesson.question),
        html.P([html.B("Look for. "), lesson.look_for]),
        html.A("Run the experiment →", href=lesson.address, className="go", **name),
    ]
    return html.Article(children, className="experiment")


def _detector(detector: type[Detector]) -> Component:
    info = detector.info
    children = [
        html.Div([html.H3(info.name), html.Code(info.key)], className="heading"),
        html.P(info.thinks or detector.summary()),
    ]
    if info.fails:
        children.append(html.P([html.B("When it fails. "), info.fails]))
    if info.paper:
        children.append(_citation(info.paper))
    sample = DATASETS.get(info.sample, DATASETS["stars"])  # a plug-in may name anything
    address = f"/?{urlencode({'dataset': sample.key, 'detector': info.key, 'tab': 'map'})}"
    name = aria(label=f"Try {info.name} on {sample.name}")
    children.append(html.A(f"Try it on {sample.name} →", href=address, className="go", **name))
    return html.Article(children, id=f"learn-{info.key}")


def _citation(paper: Paper) -> Component:
    title: Component = html.Cite(paper.title or paper.doi)
    if paper.doi:
        link = f"https://doi.org/{quote(paper.doi)}"
        title = html.A(title, href=link, target="_blank", rel="noreferrer")
    return caption([f"{paper.citation}. ", title])


def _anchor(family: str) -> str:
    return f"family-{family.lower().replace(' ', '-')}"


LEARN = Page("Learn", "/learn", layout)
