// The ranked table: its cells, and keeping it in step with the page (ui/components/grid.py).
(() => {
  const { oa } = window;
  const element = (...parts) => window.React.createElement(...parts);
  const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
  const long = new Intl.NumberFormat("en", { maximumSignificantDigits: 12 });

  function number(value, format = long) {
    if (typeof value !== "number") return value ?? "";
    const size = Math.abs(value);
    if (size >= 1e16 || (size && size < 1e-5)) return value.toExponential(3);
    return Number.isInteger(value) ? String(value) : format.format(value);
  }

  (window.dashAgGridFunctions ??= {}).number = ({ value }) => number(value);

  function markButton(data, verdict, sign, label) {
    const argument = { row: data.id, outlier: verdict === "outlier" };
    const pressed = oa.marks.verdict(data.id) === argument.outlier;
    return element(
      "button",
      {
        className: `mark ${verdict}`,
        title: label,
        tabIndex: -1,
        "aria-label": label,
        "aria-pressed": pressed,
        "data-action": "mark",
        "data-argument": JSON.stringify(argument),
      },
      sign,
    );
  }

  const cells = {
    Rank: ({ data, value }) => [
      data.flagged && element("span", { key: 0, className: "star", title: "Flagged" }, "★ "),
      value,
    ],
    Score: ({ data, value }) =>
      element(
        "div",
        { className: `share ${data.flagged ? "flagged" : ""}`, style: { "--share": `${100 * data.bar}%` } },
        number(value, short),
      ),
    Image: ({ data }) => element("img", { src: data.image, className: "thumbnail", alt: "The row as a picture" }),
    Mark: ({ data }) =>
      element(
        "span",
        null,
        markButton(data, "outlier", "!", "Mark as a real outlier (key O)"),
        markButton(data, "fine", "✓", "Mark as fine (key F)"),
      ),
  };
  for (const [name, render] of Object.entries(cells)) {
    // A row that has not arrived yet has no data.
    (window.dashAgGridComponentFunctions ??= {})[name] = (props) => (props.data ? render(props) : null);
  }

  const COLUMNS_CHANGE_WITH = ["dataset", "new", "sheet", "separator", "header_row"];
  let api = null;
  let listing;
  let shown = {};
  let restoring = null;
  let navigating = false;
  let narrowed = false;
  let outdated = false; // whether the grid still holds the rows from before it was narrowed
  let early = null; // the first block of rows, and the request that it answers

  function highlight() {
    if (!api || api.isDestroyed()) return;
    const row = oa.currentRow();
    api.forEachNode((node) => node.data && node.setSelected(node.data.id === row));
    // The focus stays in the current row when that moves.
    const focused = document.activeElement?.closest("#ranking .ag-cell") && api.getFocusedCell();
    const index = api.getSelectedNodes().find((node) => node.data?.id === row)?.rowIndex;
    if (focused && index != null && index !== focused.rowIndex) api.setFocusedCell(index, focused.column);
  }

  function update(reply) {
    if (!api || api.isDestroyed()) return;
    restore();
    if (reply.listing !== listing || narrowed) {
      listing = reply.listing;
      // They are in the order that was asked for, which the grid may not have yet or any more.
      const [asked, now] = [oa.view.grid ?? { sortModel: [], filterModel: {} }, [sortModel(), api.getFilterModel()]];
      const fitting = JSON.stringify([asked.sortModel, asked.filterModel]) === JSON.stringify(now);
      if (reply.firstRows && fitting) loadEarly(reply.firstRows);
      // An empty grid has no block to refresh, so it is told that rows may exist again.
      // Of a list that is narrowed, only a first block stays on screen until the new one is drawn.
      let beyond = false;
      api.forEachNode(({ rowIndex }) => (beyond ||= rowIndex >= api.getGridOption("cacheBlockSize")));
      [outdated, narrowed] = [outdated || narrowed, false];
      if (api.getDisplayedRowCount() && !(outdated && beyond)) api.refreshInfiniteCache();
      else api.purgeInfiniteCache();
    }
    highlight();
    const { row, index } = reply.selected ?? {};
    if (index != null && (row !== shown.row || index !== shown.index) && index < api.getDisplayedRowCount()) {
      const { top, bottom } = api.getVerticalPixelRange();
      const height = api.getGridOption("rowHeight");
      const inSight = index * height >= top - height / 2 && (index + 0.5) * height <= bottom;
      if (!inSight && !oa.view.grid?.sorting) api.ensureIndexVisible(index, "middle");
      shown = { row, index };
    }
    if (oa.view.grid) oa.view.grid.sorting = false;
  }

  function sortModel() {
    const sorted = api.getColumnState().filter((column) => column.sort);
    return sorted.sort((a, b) => a.sortIndex - b.sortIndex).map(({ colId, sort }) => ({ colId, sort }));
  }

  function sendGridState() {
    if (listing) loadEarly();
    oa.setView({ grid: { sortModel: sortModel(), filterModel: api.getFilterModel(), sorting: true } });
  }

  const load = (request) => oa.post("/rows", request).then((got) => got.json()).catch(() => ({}));

  function requestFor(startRow, sorting, filterModel) {
    return { listing, startRow, sortModel: sorting.map(({ colId, sort }) => ({ colId, sort })), filterModel };
  }

  /** The grid asks for its first rows only some frames after a change. */
  function loadEarly(block) {
    const request = requestFor(0, sortModel(), api.getFilterModel());
    if (early?.request === JSON.stringify(request)) return;
    const own = (early = { request: JSON.stringify(request), block: block ?? load(request) });
    if (block) return;
    own.block.then(({ rows }) => !rows && early === own && (early = null));
    oa.goFirst(own.block);
  }

  // Not Dash's getRowsRequest: its wrapper can drop the answer that fills an empty grid.
  async function getRows({ startRow, sortModel, filterModel, successCallback, failCallback }) {
    if (!listing) return successCallback([], 0);
    const request = requestFor(startRow, sortModel, filterModel);
    const block = await (early?.request === JSON.stringify(request) ? early.block : load(request));
    if (block.rows && request.listing === listing) outdated = false;
    if (block.rows) return successCallback(block.rows, block.count);
    failCallback();
    if (block.expired) {
      listing = undefined; // the next reply makes it again, and refreshes the grid
      oa.ask();
    }
  }

  // The wrapper's first request says that the grid is ready, and is the last that it makes.
  oa.callbacks.gridReady = (request) => void (request && connect());

  function connect() {
    api = window.dash_ag_grid.getApi("ranking");
    listing = oa.reply.listing;
    oa.emit("grid", api);
    api.setGridOption("datasource", { getRows });
    api.addEventListener("modelUpdated", highlight);
    api.addEventListener("newColumnsLoaded", restore);
    // The arrow keys move between cells; Tab would otherwise visit every cell before leaving.
    api.setGridOption("tabToNextCell", () => false);
    api.addEventListener("sortChanged", sendGridState);
    api.addEventListener("filterChanged", sendGridState);
    api.addEventListener("cellFocused", ({ rowIndex }) => {
      const row = api.getDisplayedRowAtIndex(rowIndex)?.data?.id;
      if (navigating && row != null && row !== oa.currentRow()) oa.setView({ selected: row });
      navigating = false;
    });
    api.addEventListener("cellClicked", ({ data }) => {
      if (data && data.id !== oa.view.selected) oa.setView({ selected: data.id });
    });
    restoring = oa.view.grid;
    update(oa.reply);
  }

  /** The sorting and the filters that the page had when it was left, once there are columns. */
  function restore() {
    if (!restoring || !api.getColumns()?.length) return;
    const { sortModel, filterModel } = restoring;
    restoring = null;
    api.applyColumnState({ state: sortModel.map((each, sortIndex) => ({ ...each, sortIndex })) });
    api.setFilterModel(filterModel);
  }

  // The focus also moves when rows do. That must not choose a row, as the grid's own keys do.
  document.addEventListener(
    "keydown",
    ({ key, target, defaultPrevented }) => {
      navigating = !defaultPrevented && /^(Page|Arrow)?(Up|Down)$|^Home$|^End$/.test(key) && target.closest("#ranking");
    },
    true,
  );

  document.addEventListener("click", ({ target }) => {
    if (api && listing && target.closest("#ranking .ag-header-cell-label")) loadEarly();
  });

  oa.grid = () => api;
  oa.gridIsOutdated = () => outdated;
  oa.on("reply", update);
  oa.on("view", highlight);
  oa.on("narrowed", () => (narrowed = true));
  for (const name of ["marked", "marks"]) oa.on(name, () => api?.refreshCells({ columns: ["mark"], force: true }));
  oa.on("leaving", () => ([api, listing, shown, outdated] = [null, undefined, {}, false]));
  oa.on("address", (changed) => {
    if (!changed.some((name) => COLUMNS_CHANGE_WITH.includes(name))) return;
    delete oa.view.grid;
    api?.setFilterModel(null);
    api?.applyColumnState({ defaultState: { sort: null } });
  });
})();
