// Explore's current row, and the keys that work through the list. The browser moves the row itself,
// so that a key always acts on the row that is shown, however far behind the server is.
(() => {
  const { oa } = window;
  const VERDICT_KEYS = { o: true, f: false, u: null };
  const FIX_KEYS = { a: "accept", b: "blank", d: "drop", r: "revert" };
  const STEP_KEYS = { j: 1, k: -1, arrowdown: 1, arrowup: -1 };
  const ROWS_LOOKED_BACK = 50;
  const onExplore = () => document.body.dataset.page === "explore";

  let automatic = null; // the row that a verdict moved on to, as opposed to one that the user chose
  let run = { from: 0, passed: new Set() }; // the rows above the user's last choice are left alone
  let held = null; // while only the server can tell the current row, the keys that wait for it

  oa.currentRow = () => oa.view.selected ?? oa.reply.selected?.row ?? null;

  oa.withCurrentRow = (act) => {
    if (held) held.push(act);
    else if (oa.currentRow() !== null) act(oa.currentRow());
  };

  /** The gallery stands in for the grid, and has the same methods. */
  const list = () => oa.gallery() ?? oa.grid();

  /** The rows that the list has loaded, in its order. */
  function loadedRows() {
    const rows = [];
    if (!oa.gallery() && oa.gridIsOutdated()) return rows;
    list()?.forEachNode(({ data, rowIndex }) => data && rows.push({ row: data.id, index: rowIndex }));
    return rows.sort((a, b) => a.index - b.index);
  }

  function moveTo({ row, index }) {
    oa.setView({ selected: row });
    list().ensureIndexVisible(index);
  }

  function step(by, row) {
    const rows = loadedRows();
    const from = rows.find((each) => each.row === row)?.index;
    const next = from === undefined ? rows[0] : rows.find(({ index }) => index === from + by);
    if (next) moveTo(next);
    automatic = null;
  }

  /** Marks re-rank the list, so the next row is the first that is left, and not the one below. */
  function moveOn(row) {
    const rows = loadedRows();
    if (row !== automatic) {
      const chosen = oa.view.selected == null ? 0 : (rows.find((each) => each.row === row)?.index ?? 0);
      const above = rows.filter(({ index }) => index < chosen);
      run = { from: chosen - ROWS_LOOKED_BACK, passed: new Set(above.map((each) => each.row)) };
    }
    const left = rows.filter((each) => each.row !== row && oa.marks.verdict(each.row) === null);
    const complete = rows.length > 0 && rows.length === list().getDisplayedRowCount();
    const next = left.find((each) => each.index >= run.from && !run.passed.has(each.row)) ?? (complete && left[0]);
    if (next) moveTo(next);
    else if (complete) oa.setView({ selected: row });
    else {
      leaveToServer();
      oa.setView({});
    }
    automatic = oa.view.selected;
  }

  function leaveToServer() {
    oa.view.selected = null;
    held ??= [];
    document.body.dataset.explaining = true;
  }

  function judge(outlier, row) {
    oa.marks.judge(row, outlier);
    if (outlier === null) oa.setView({ selected: row });
    else moveOn(row);
  }

  function fix(how, row) {
    if (!oa.fixes.apply(how, row)) return;
    if (how === "revert") oa.setView({ selected: row });
    else moveOn(row);
  }

  const pressListed = (name) => document.querySelector(`#marking [data-key=${name.toUpperCase()}]`)?.click();
  const editListed = () => pressListed("e");

  function actionOf({ key, shiftKey, repeat, target }) {
    const name = key.toLowerCase();
    // Elsewhere, the arrows scroll a panel or move a slider.
    const inList = target === document.body || target.closest("button, a, #ranking .ag-cell, #gallery");
    const steps = { ...STEP_KEYS, ...oa.gallery()?.steps() };
    if (name in steps) return (inList || name.length === 1) && !shiftKey && ((row) => step(steps[name], row));
    if (repeat) return null;
    if (name === "n") return oa.marks.writeNote;
    if (name === "z") return () => oa.actions.changeMarks({ do: "undo" });
    if (name === "e") return oa.fixes.offered() && (shiftKey ? editListed : oa.fixes.edit);
    if (name === "x") return () => pressListed(name);
    if (!(name in VERDICT_KEYS || (name in FIX_KEYS && oa.fixes.offered()))) return null;
    if (shiftKey) return () => pressListed(name);
    if (name in FIX_KEYS) return (row) => fix(FIX_KEYS[name], row);
    return (row) => judge(VERDICT_KEYS[name], row);
  }

  // Before the grid, whose own arrows start from the cell that was last clicked.
  document.addEventListener(
    "keydown",
    (event) => {
      if (!onExplore() || !oa.reply.table || !event.key || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target.closest("input, textarea, select, [role=dialog], .ag-popup")) return;
      if (!oa.gallery() && !document.getElementById("ranking").checkVisibility()) return;
      const act = actionOf(event);
      if (!act) return;
      event.preventDefault();
      event.stopPropagation();
      // The box takes the focus now, or the note's letters would be read as keys.
      if ([oa.marks.writeNote, oa.fixes.edit, editListed].includes(act)) act();
      else oa.withCurrentRow(act);
    },
    true,
  );

  oa.on("view", (change) => {
    if (!onExplore()) return;
    if ("subset" in change) oa.emit("narrowed");
    const unchosen = oa.view.selected == null || oa.view.selected === automatic;
    if (change.selected != null) {
      if (!change.marked) held = null; // the user's own choice, and not an undo's
      nameRow(change.selected);
    } else if ("subset" in change || ("grid" in change && unchosen)) leaveToServer();
  });

  oa.on("marked", (change) => change.do === "undo" && (held ??= []));

  function nameRow(row) {
    const title = `Row ${(row + 1).toLocaleString("en")}`;
    if (document.getElementById("why-title")?.textContent.startsWith(`${title} `)) return;
    const bold = { namespace: "dash_html_components", type: "B", props: { children: title } };
    oa.showParts({ "why-title": [bold, " "] });
    oa.forget("why-title");
    document.body.dataset.explaining = true;
  }

  oa.on("address", (changed) => {
    if (!onExplore()) return;
    const among = (names) => changed.some((name) => names.includes(name));
    const newRows = among(oa.ROWS_CHANGE_WITH);
    const newResult = changed.some((name) => !oa.names.display.includes(name));
    if (newRows || (newResult && oa.view.selected === automatic)) oa.view.selected = null;
    // A lasso is a place on the plot, and a pattern is a part of one result.
    const newAxes = among(["view", "x", "y", "z", "scale", ...oa.names.reading, ...oa.names.columns]);
    if (newRows || (oa.view.subset?.outline ? newAxes : newResult)) oa.view.subset = null;
    if (changed.includes("show") && !newResult) {
      oa.emit("narrowed");
      leaveToServer();
    }
  });

  oa.on("reply", (reply) => {
    if (!onExplore()) return;
    if (oa.view.selected !== reply.selected.row) oa.view.selected = null; // there is no such row
    if (!held || oa.marks.saving()) return;
    const keys = held;
    held = null;
    queueMicrotask(() => keys.forEach(oa.withCurrentRow)); // after the marks have arrived too
  });

  oa.on("leaving", () => ([automatic, held] = [null, null]));
})();
