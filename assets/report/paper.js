// Plotly does not redraw for paper by itself. The width is that of A4 within the margins.
for (const [event, width] of [["beforeprint", 700], ["afterprint", null]]) {
  addEventListener(event, () => {
    for (const plot of document.querySelectorAll("figure:not(.small) .js-plotly-plot")) {
      Plotly.relayout(plot, { width, height: width && plot.offsetHeight, autosize: !width });
    }
  });
}
