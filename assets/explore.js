// Explore: selection, zoom, the draggable cut and the dialogs.
(() => {
  const { oa } = window;
  const graph = (id) => document.querySelector(`#${id} .js-plotly-plot`);
  const onExplore = () => document.body.dataset.page === "explore";

  oa.on("reply", ({ zoomed, explaining }) => {
    Object.assign(document.body.dataset, { zoomed, explaining });
  });

  // Plotly has no way to move one point without drawing all of them again.
  oa.on("reply", ({ ring }) => {
    const { data = [] } = (ring && window.dash_component_api.getLayout("plot").props.figure) || {};
    const at = data.findIndex(({ name }) => name === "Selected");
    if (at < 0) return;
    const [plot, [x, y]] = [graph("plot"), ring];
    Object.assign(data[at], { x: [x], y: [y] });
    if (plot?.data?.[at] !== data[at]) return; // it is yet to be drawn
    Object.assign(plot._fullData[at], { x: [x], y: [y] });
    const { xaxis, yaxis } = plot._fullLayout;
    const point = Object.assign(plot.calcdata[at][0], { x, y });
    const node = [...plot.querySelectorAll(".scatterlayer .point:only-child")].find((each) => each.__data__ === point);
    node?.setAttribute("transform", `translate(${xaxis.c2p(x)},${yaxis.c2p(y)})`);
  });

  function pointClicked({ points: [point] }) {
    if (oa.picturesOnMap()) return; // a point may lie hidden under the one that was clicked
    const row = point?.fullData.customdata?.[point.pointNumber]?.[0];
    if (row && onExplore()) oa.actions.chooseRow(row - 1);
  }

  // Straight from Plotly, as Dash would pass the click on some frames later.
  const listening = new WeakSet();
  document.addEventListener(
    "pointerdown",
    ({ target }) => {
      const plot = target.closest?.("#plot .js-plotly-plot");
      if (!plot?.on || listening.has(plot)) return;
      listening.add(plot);
      plot.on("plotly_click", pointClicked);
    },
    true,
  );

  Object.assign(oa.callbacks, {
    zoomed(change) {
      if (!onExplore() || !Object.keys(change ?? {}).some((name) => /^[xy]axis\.range/.test(name))) return;
      const { xaxis, yaxis, uirevision } = graph("plot")._fullLayout;
      const spans = [xaxis, yaxis].map((axis) => axis.range.map((end) => axis.r2l(end)));
      oa.setView({ zoom: { key: uirevision, spans, row: oa.currentRow() } });
    },
    columnsFiltered: (columnFilter) => void (columnFilter != null && oa.setView({ columnFilter })),
    drawerChanged(columnsOpen, columnSearch) {
      Object.assign(oa.view, { columnsOpen, columnSearch: columnSearch ?? "" });
      if (columnsOpen) oa.ask();
    },
  });

  Object.assign(oa.actions, {
    narrow(subset) {
      if (!oa.gallery() && !document.getElementById("ranking").checkVisibility()) oa.set({ tab: "table", ...oa.allRows() });
      oa.setView({ subset });
    },
    toggleNotes() {
      const button = document.getElementById("all-notes");
      button.ariaExpanded = button.ariaExpanded !== "true";
    },
    chooseRow(selected) {
      document.body.dataset.rowOpen = true;
      oa.setView({ selected });
    },
    closeRow: () => (document.body.dataset.rowOpen = false),
    resetZoom: () => oa.setView({ zoom: null, zoomResets: (oa.view.zoomResets ?? 0) + 1 }),
    showColumns: () => oa.setProps("columns-drawer", { opened: true }),
    savePlot(format) {
      const figure = oa.picturesOnMap() ? oa.figureWithPictures() : graph("plot");
      window.Plotly.downloadImage(figure, { format, filename: "outliers", scale: format === "png" ? 2 : 1 });
    },
  });

  document.addEventListener("dblclick", (event) => {
    if (event.target.closest("#plot") && oa.reply.zoomed && document.body.dataset.tool === "look") {
      oa.actions.resetZoom();
    }
  });

  // On a phone, the chosen row's reason lies over the foot of the screen until it is closed.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("#ranking .ag-row") && !target.closest("button")) document.body.dataset.rowOpen = true;
  });
  for (const event of ["address", "leaving"]) oa.on(event, oa.actions.closeRow);

  // Plotly would take a swipe for a zoom. A tap still reaches it, as a click.
  document.addEventListener(
    "touchstart",
    (event) => onExplore() && event.target.closest?.(".draglayer") && event.stopPropagation(),
    { capture: true, passive: true },
  );

  // Pressing anywhere on the sorted scores starts to drag the cut.
  document.addEventListener(
    "pointerdown",
    (down) => {
      const chart = down.target.closest?.("#sorted .js-plotly-plot");
      const rows = chart?.layout.meta?.rows;
      if (!rows || down.button || oa.address().has("new") || oa.reply.model) return;
      down.preventDefault();
      const axis = chart._fullLayout.xaxis;
      const countAt = (event) => {
        const rank = axis.p2d(event.clientX - chart.getBoundingClientRect().left - axis._offset);
        return Math.min(Math.max(Math.floor(rank), 0), rows);
      };
      const flagged = chart.layout.shapes[0].x0 - 0.5;
      const moveCut = (count) =>
        window.Plotly.relayout(chart, {
          "shapes[0].x0": count + 0.5,
          "shapes[0].x1": count + 0.5,
          "annotations[0].x": axis.d2l(count + 0.5),
          "annotations[0].text": `${count ? count.toLocaleString("en") : "none"} flagged`,
        });
      oa.follow(
        down,
        (event) => moveCut(countAt(event)),
        (event) => oa.set({ top: countAt(event) }),
        () => moveCut(flagged), // the finger went on to scroll the page
      );
    },
    true,
  );

  /** Follow a pressed pointer until it is released. */
  oa.follow = (down, moved, released, abandoned = () => {}) => {
    const listening = new AbortController();
    const listen = (type, listener, last) =>
      addEventListener(
        type,
        (event) => {
          if (event.pointerId !== down.pointerId) return;
          if (last) listening.abort();
          listener(event);
        },
        { signal: listening.signal },
      );
    listen("pointermove", moved, false);
    listen("pointerup", released, true);
    listen("pointercancel", abandoned, true);
  };
})();
