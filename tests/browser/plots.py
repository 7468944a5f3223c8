"""What a plot holds, and what it draws."""

# For each marker: whether it is a star, and whether the cut line parts it from the first dot.
SIDES = """(graph) => {
    const numbers = (text) => text.match(/-?[\\d.]+(e-?\\d+)?/g).map(Number);
    const drawn = (selector, name) =>
        [...graph.querySelectorAll(selector)].find((each) => each.__data__[0].trace.name === name);
    const markers = (name) => [...drawn(".scatterlayer .trace", name).querySelectorAll(".point")]
        .map((point) => numbers(point.getAttribute("transform")));
    const pieces = [...drawn(".contour", "Cut").querySelectorAll(".contourlevel path")]
        .flatMap((path) => path.getAttribute("d").split("M").filter(Boolean))
        .flatMap((line) => {
            const points = line.split(/[LQC]/).map((step) => numbers(step).slice(-2));
            if (line.endsWith("Z")) points.push(points[0]);
            return points.slice(1).map((point, at) => [points[at], point]);
        });
    const left = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
    const [first] = markers("Not flagged");
    const beyond = (point) => pieces.filter(([a, b]) =>
        left(a, b, first) !== left(a, b, point) && left(first, point, a) !== left(first, point, b)
    ).length % 2 === 1;
    return {stars: markers("Flagged").map(beyond), dots: markers("Not flagged").map(beyond)};
}"""


def plot(tab, name, expression):
    """An expression of `graph`, the plot with this id, once it has been drawn."""
    return tab.page.wait_for_function(
        f"""() => {{
            const graph = document.querySelector("#{name} .js-plotly-plot");
            const trace = (name) => graph._fullData.find((each) => each.name === name);
            return graph?._fullData?.length && ({expression});
        }}"""
    ).json_value()


def flagged(tab, place):
    return sorted(plot(tab, f"panel-{place}", "trace('Flagged')?.customdata.map(([row]) => row)"))


def stars_beyond_the_line(graph):
    """How many stars the drawn cut line parts from the dots, all of which are on one side."""
    graph.locator(".contourlevel path").first.wait_for(state="attached")
    sides = graph.evaluate(SIDES)
    assert not any(sides["dots"])
    return sum(sides["stars"])


def row_labels(chart):
    """A heatmap's, as drawn from the top down."""
    ticks = sorted(chart.locator(".ytick text").all(), key=lambda tick: tick.bounding_box()["y"])
    return [tick.text_content() for tick in ticks]
