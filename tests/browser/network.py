"""A poor connection between a page and its server."""

from contextlib import contextmanager

# Each delay is taken before the request and again after it, so that both overtake one another.
POOR_CONNECTION = """(() => {
    const DELAYS = [350, 20, 200, 0, 120];
    const network = (window.network = {slow: false, held: null, count: 0});
    const pause = (time) => new Promise((done) => setTimeout(done, time));
    network.release = () => {
        network.held?.forEach((release) => release());
        network.held = null;
    };
    const plainFetch = window.fetch;
    window.fetch = async (to, options) => {
        if (options?.method !== "POST") return plainFetch(to, options);
        const delay = network.slow ? DELAYS[network.count++ % DELAYS.length] : 0;
        if (delay) await pause(delay);
        const response = await plainFetch(to, options);
        if (delay) await pause(delay);
        if (network.held) await new Promise((release) => network.held.unshift(release));
        return response;
    };
})()"""


def slow_down(tab):
    tab.page.add_init_script(f"{POOR_CONNECTION}; network.slow = true")
    return tab


@contextmanager
def replies_held(tab):
    """No reply reaches a slowed page meanwhile. Then they all do, the newest first."""
    tab.page.evaluate("network.held = []")
    yield
    tab.page.evaluate("network.release()")


def let_a_reply_through(tab):
    """Within `replies_held`: wait until the newest request has its answer on the page."""
    before = tab.page.evaluate("network.release(), oa.reply.number")
    tab.page.wait_for_function("before => oa.reply.number > before", arg=before)
