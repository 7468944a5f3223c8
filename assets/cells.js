// The ranking's reasons and odd cells on Explore, and the sizes that let each reason show in full.
(() => {
  const { oa } = window;
  const element = (...parts) => window.React.createElement(...parts);
  const LEAST_HEIGHT = 36;
  const PADDING = 6;
  const NARROW = 700; // a grid that has no room for the user's columns beside the reason
  let api = null;
  let mayShrink = true;

  // A grid that loads its rows in blocks has one height for all of them: that of the longest reason seen.
  function fitHeight() {
    const heights = [...document.querySelectorAll("#ranking .reason")].map((reason) => reason.offsetHeight);
    if (!api || !heights.some(Boolean)) return;
    const now = api.getGridOption("rowHeight");
    const height = Math.max(LEAST_HEIGHT, oa.pictureHeight(), mayShrink ? 0 : now, ...heights.map((each) => each + PADDING));
    mayShrink = false;
    if (height === now) return;
    const top = Math.round(api.getVerticalPixelRange().top / now);
    api.setGridOption("rowHeight", height);
    if (top) api.ensureIndexVisible(top, "top");
  }

  function fitWidth() {
    const room = document.querySelector("#ranking .ag-root")?.clientWidth;
    if (!room || !api?.getColumn("reason")) return;
    const others = api.getColumns().filter((column) => column.getColId() !== "reason");
    const rest = (count) => others.slice(0, count).reduce((left, column) => left - column.getActualWidth(), room);
    const before = api.getColumns().indexOf(api.getColumn("reason"));
    const beside = rest(before + 2) >= 220 ? rest(before + 2) : rest(before); // if possible, the score and mark too
    const newWidth = Math.max(rest(others.length), room < NARROW ? beside : 0.35 * room) - 2;
    if (Math.abs(newWidth - api.getColumn("reason").getActualWidth()) < 1) return;
    mayShrink = true;
    api.setColumnWidths([{ key: "reason", newWidth }]);
  }

  // A browser breaks a line at a space, but not at the underscore of "dropoff_borough".
  function offerBreaks() {
    for (const name of document.querySelectorAll("#ranking .ag-header-cell-text:not(:has(wbr))")) {
      const parts = name.textContent.split(/(?<=[_./])/);
      if (parts.length > 1) name.replaceChildren(...parts.flatMap((part) => [part, document.createElement("wbr")]));
    }
  }

  const reasons = new ResizeObserver(() => requestAnimationFrame(fitHeight));
  function watch(reason) {
    reasons.observe(reason);
    return () => reasons.unobserve(reason);
  }

  Object.assign((window.dashAgGridComponentFunctions ??= {}), {
    Reason({ data, value }) {
      const status = data?.status && element("span", { className: `status-tag ${data.status}` }, data.status);
      const note = data?.note && element("span", { className: "status-tag", title: data.note }, "note");
      return element("div", { className: "reason", ref: watch }, status, note, value);
    },
    OwnCell({ data, value, valueFormatted, colDef }) {
      const expected = data?.odd?.[colDef.field];
      const text = element("div", { className: "written" }, valueFormatted ?? value);
      const fixed = data?.fixed?.[colDef.field];
      if (fixed !== undefined) {
        const now = element("div", { className: "expected" }, fixed ?? "empty");
        return element("div", { className: "fixed", title: `Corrected to ${fixed ?? "empty"}` }, text, now);
      }
      if (data?.status === "dropped") return element("div", { className: "dropped" }, text);
      if (expected === undefined) return text;
      const hint = expected && element("div", { className: "expected" }, `→ ${expected}`);
      return element("div", { className: "odd", title: expected ? `Expected: ${expected}` : null }, text, hint);
    },
  });

  oa.on("grid", (ready) => {
    api = document.getElementById("explore") && ready;
    if (!api) return;
    api.setGridOption("rowHeight", Math.max(LEAST_HEIGHT, oa.pictureHeight()));
    for (const event of ["gridSizeChanged", "newColumnsLoaded"]) api.addEventListener(event, fitWidth);
    fitWidth();
    new MutationObserver(offerBreaks).observe(document.querySelector("#ranking .ag-header"), {
      childList: true,
      subtree: true,
    });
    offerBreaks();
  });
  oa.on("leaving", () => (api = null));
  oa.on("address", () => (mayShrink = true));

  // On a phone a swipe belongs to the page, so buttons move the rows.
  oa.actions.turnRows = (direction) => {
    const { top, bottom } = api.getVerticalPixelRange();
    const [first, shown] = [top, bottom - top].map((pixels) => pixels / api.getGridOption("rowHeight"));
    const index = Math.round(first) + direction * Math.max(Math.floor(shown), 1);
    api.ensureIndexVisible(Math.min(Math.max(index, 0), api.getDisplayedRowCount() - 1), "top");
  };
})();
