// Links the zoom and hover of the plots in `.panel` elements, on Compare and in its report.
// What the user does is passed on as the events panel:zoom, panel:click and panel:lasso.
(() => {
  const PLOTS = ".panel .js-plotly-plot";
  const linked = new WeakSet();
  const following = new WeakSet(); // plots that are taking on another's zoom
  const emit = (name, detail) => document.dispatchEvent(new CustomEvent(`panel:${name}`, { detail }));
  const others = (graph) =>
    [...document.querySelectorAll(PLOTS)].filter((each) => each !== graph && each.data?.length && each.offsetParent);

  function markerOf(graph, row) {
    for (const [curveNumber, { customdata }] of graph._fullData.entries()) {
      const pointNumber = customdata?.findIndex((values) => values[0] === row) ?? -1;
      if (pointNumber >= 0) return [{ curveNumber, pointNumber }];
    }
    return [];
  }

  function link(graph) {
    const { Plotly } = window;
    linked.add(graph);

    graph.on("plotly_hover", ({ points: [point], event }) => {
      if (!event || !point.customdata) return; // no event: this hover is itself a copy
      for (const other of others(graph)) {
        const marker = markerOf(other, point.customdata[0]);
        if (marker.length) Plotly.Fx.hover(other, marker);
        else Plotly.Fx.unhover(other);
      }
    });
    graph.on("plotly_unhover", ({ event }) => event && others(graph).forEach((other) => Plotly.Fx.unhover(other)));

    graph.on("plotly_relayout", (change) => {
      if (following.has(graph) || !Object.keys(change).some((name) => /^[xy]axis\.(auto)?range/.test(name))) return;
      const [x, y] = [graph._fullLayout.xaxis.range, graph._fullLayout.yaxis.range];
      for (const other of others(graph)) {
        following.add(other);
        Plotly.relayout(other, { "xaxis.range": [...x], "yaxis.range": [...y] }).finally(() => following.delete(other));
      }
      emit("zoom", [[...x], [...y]]);
    });

    graph.on("plotly_click", ({ points: [point] }) => point?.customdata && emit("click", point.customdata[0] - 1));
    graph.on("plotly_selected", (selection) => {
      const { xaxis, yaxis } = graph._fullLayout;
      const { x, y } = selection?.lassoPoints ?? {};
      if (x) emit("lasso", x.map((value, at) => [xaxis.d2l(value), yaxis.d2l(y[at])]));
    });
  }

  // Plots come and go, so each is linked when the pointer first reaches it.
  document.addEventListener("pointerover", ({ target }) => {
    const graph = target.closest?.(PLOTS);
    if (graph?.on && !linked.has(graph)) link(graph);
  });
})();
