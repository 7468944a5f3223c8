// Explore: selection, zoom, the draggable cut and the dialogs.
(() => {
  const { oa } = window;
  const graph = (id) => document.querySelector(`#${id} .js-plotly-plot`);
  const onExplore = () => document.body.dataset.page === "explore";

  oa.on("address", (changed) => {
    if (!onExplore()) return;
    if (changed.some((name) => oa.ROWS_CHANGE_WITH.includes(name))) oa.view.selected = null;
    if (changed.length) oa.view.subset = null;
  });

  oa.on("reply", ({ zoomed, explaining }) => {
    Object.assign(document.body.dataset, { zoomed, explaining });
  });

  Object.assign(oa.callbacks, {
    pointClicked(click) {
      const row = click?.points[0]?.customdata?.[0];
      if (row && onExplore()) oa.setView({ selected: row - 1 });
    },
    zoomed(change) {
      if (!onExplore() || !Object.keys(change ?? {}).some((name) => /^[xy]axis\.range/.test(name))) return;
      const { xaxis, yaxis, uirevision } = graph("plot")._fullLayout;
      oa.setView({ zoom: { key: uirevision, spans: [[...xaxis.range], [...yaxis.range]] } });
    },
    drawerChanged(columnsOpen, columnSearch) {
      Object.assign(oa.view, { columnsOpen, columnSearch: columnSearch ?? "" });
      if (columnsOpen) oa.ask();
    },
  });

  Object.assign(oa.actions, {
    narrow: (subset) => oa.setView({ subset }),
    resetZoom: () => oa.setView({ zoom: null, zoomResets: (oa.view.zoomResets ?? 0) + 1 }),
    showColumns: () => oa.setProps("columns-drawer", { opened: true }),
    savePlot(format) {
      window.Plotly.downloadImage(graph("plot"), { format, filename: "outliers", scale: format === "png" ? 2 : 1 });
    },
  });

  document.addEventListener("dblclick", (event) => {
    if (event.target.closest("#plot") && oa.reply.zoomed && document.body.dataset.tool === "look") {
      oa.actions.resetZoom();
    }
  });

  // Pressing anywhere on the sorted scores starts to drag the cut.
  document.addEventListener(
    "pointerdown",
    (down) => {
      const chart = down.target.closest?.("#sorted .js-plotly-plot");
      const rows = chart?.layout.meta?.rows;
      if (!rows || down.button || oa.address().has("new")) return;
      down.preventDefault();
      const axis = chart._fullLayout.xaxis;
      const countAt = (event) => {
        const rank = axis.p2d(event.clientX - chart.getBoundingClientRect().left - axis._offset);
        return Math.min(Math.max(Math.floor(rank), 0), rows);
      };
      oa.follow(
        down,
        (event) => {
          const cut = countAt(event) + 0.5;
          window.Plotly.relayout(chart, {
            "shapes[0].x0": cut,
            "shapes[0].x1": cut,
            "annotations[0].x": axis.d2l(cut),
            "annotations[0].text": `${countAt(event).toLocaleString("en")} flagged`,
          });
        },
        (event) => oa.set({ top: countAt(event) }),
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
