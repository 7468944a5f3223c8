// Compare: each panel's settings in the address, and what the user does in the panels.
(() => {
  const { oa } = window;
  const { ROWS_CHANGE_WITH } = oa;
  const onCompare = () => document.body.dataset.page === "compare";

  // A panel's controls are named "2.n_neighbors", but the address keeps all panels in one list:
  // detector=lof,lof:n_neighbors=5:scale=none (comparison/contenders.py).
  oa.on("rewriting", (change) => {
    if (!onCompare()) return;
    for (const [name, value] of Object.entries(change)) {
      const [, number, setting] = name.match(/^(\d)\.(.+)$/) ?? [];
      if (!number) continue;
      delete change[name];
      const panels = currentPanels();
      panels[number - 1] = edited(panels[number - 1], setting, value);
      change.detector = panels.join(",");
      if (setting === "detector" && oa.address().get("sweep")?.startsWith(number)) change.sweep = null;
    }
    if ("dataset" in change) change.lesson = null;
    if ("order" in change) {
      const grid = window.dash_ag_grid.getApi("ranking");
      grid.applyColumnState({ defaultState: { sort: null } }); // which would overrule the order
      if (grid.getDisplayedRowCount()) grid.ensureIndexVisible(0);
    }
  });

  /** The address is ahead of the last reply when changes come quickly, but may name too few. */
  function currentPanels() {
    const named = oa.address().getAll("detector").join(",").split(",").filter((entry) => entry.trim());
    return named.length > 1 ? named : [...oa.reply.panels];
  }

  function edited(entry, setting, value) {
    const [key, ...own] = entry.trim().split(/:(?<!^pyod:)/);
    if (setting === "detector") return [value, ...own.filter((pair) => pair.startsWith("scale="))].join(":");
    const kept = own.filter((pair) => !pair.startsWith(`${setting}=`));
    const shared = setting === "scale" && value === (oa.address().get("scale") || "standard");
    // A comma or colon typed into a value would start another panel or setting.
    if (value !== null && !shared) kept.push(`${setting}=${String(value).replace(/[,:]/g, ";")}`);
    return [key, ...kept].join(":");
  }

  oa.on("mounted", () => {
    if (onCompare() && matchMedia("(pointer: coarse)").matches) oa.view.drag = "scroll";
  });

  oa.on("address", (changed) => {
    if (!onCompare()) return;
    if (changed.some((name) => ROWS_CHANGE_WITH.includes(name))) oa.view.selected = null;
    if (changed.some((name) => [...ROWS_CHANGE_WITH, "view", "x", "y"].includes(name))) oa.view.subset = null;
  });

  Object.assign(oa.actions, {
    editPanel(editing) {
      oa.setView({ editing });
      document.getElementById("panel-controls").scrollIntoView({ block: "nearest", behavior: "smooth" });
    },
    addPanel(key) {
      const panels = [...currentPanels(), key];
      oa.view.editing = panels.length - 1;
      oa.set({ detector: panels.join(",") });
    },
    removePanel(place) {
      oa.view.editing = 0;
      oa.set({ detector: currentPanels().toSpliced(place, 1).join(","), sweep: null });
    },
    dragTo(drag) {
      for (const graph of document.querySelectorAll(".panel .js-plotly-plot")) {
        window.Plotly.relayout(graph, { dragmode: drag !== "scroll" && drag });
      }
      oa.setView({ drag });
    },
    clearSelection: () => oa.setView({ selected: null, subset: null }),
  });

  (window.dashAgGridComponentFunctions ??= {}).PanelRank = ({ data, value, colDef }) =>
    data?.flaggedBy.includes(colDef.field)
      ? window.React.createElement("b", { className: "star", title: "Flagged" }, `★ ${value}`)
      : (value ?? null);

  // The chart names its own setting, as the address may ask for another sweep by now.
  oa.callbacks.sweepClicked = (click) => {
    const setting = document.querySelector("#sweep .js-plotly-plot")?.layout?.meta;
    if (click && setting && setting === oa.address().get("sweep")) oa.set({ [setting]: click.points[0].x });
  };

  // A place on the page is no setting, so it stays out of the address and of the history.
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".compare a[href^='#']");
    if (!link) return;
    event.preventDefault();
    const card = document.querySelector(link.hash);
    card.scrollIntoView();
    card.focus({ preventScroll: true });
  });

  document.addEventListener("dblclick", ({ target }) => {
    if (target.closest(".panel-body") && oa.reply.zoomed) oa.actions.resetZoom();
  });
  document.addEventListener("panel:zoom", ({ detail }) => oa.setView({ zoom: { key: oa.reply.zoomKey, spans: detail } }));
  document.addEventListener("panel:click", ({ detail }) => oa.setView({ selected: detail }));
  document.addEventListener("panel:lasso", ({ detail }) => oa.setView({ subset: { outline: detail } }));
})();
