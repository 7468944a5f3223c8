// Corrections of the current row, or of all listed rows (ui/explore/fixing.py). The server says what
// is proposed; the column and the typed value are the browser's own, so no reply changes them.
(() => {
  const { oa } = window;
  let record = null; // the last that arrived, which may be that of an earlier row
  let chosen = null; // the row and the column that the user picked
  let typingFor = null; // the row that the box's text is for, or the change for all listed rows

  const bar = () => document.getElementById("fixes");
  const box = () => bar()?.querySelector("textarea");
  const columns = () => bar()?.querySelector("select");
  const fixesOf = (row) => (record?.fixes?.row === row ? record.fixes : null);
  const correctable = (of) => (of?.names ?? []).filter((name) => !of.fixes?.pictures.includes(name));
  const columnOf = (row) => (chosen?.row === row ? chosen.column : (fixesOf(row)?.column ?? null));

  function show() {
    if (!bar() || (bar().hidden = !record?.fixes)) return;
    const row = oa.currentRow();
    const { proposed = [], fixed = {}, dropped = false } = fixesOf(row) ?? {};
    if (typingFor && !typingFor.rows && typingFor.row !== row && !isTyping()) endTyping();
    const accept = document.getElementById("fix-accept");
    const values = proposed.map(([column, value]) => (column === columnOf(row) ? value : `${column} ${value}`));
    accept.textContent = ["Accept", values.join(", ")].join(" ").trim();
    const isTaken = ([column, value]) => fixed[record.names.indexOf(column)] === value;
    accept.hidden = Boolean(fixesOf(row)) && proposed.every(isTaken);
    document.getElementById("fix-drop").hidden = dropped;
    document.getElementById("fix-revert").hidden = !dropped && !Object.keys(fixed).length;
    if (document.activeElement !== columns()) columns().value = columnOf(row) ?? "";
    box().placeholder = typingFor?.hint ?? "Other value (E)";
    // An odd picture has no cell to correct, unless the user picks one.
    bar().dataset.cell = !record.fixes.pictures.length || columnOf(row) !== null || Boolean(typingFor?.rows);
    columns().hidden = columns().length < 2;
    bar().dataset.listed = Boolean(typingFor?.rows);
  }

  const isTyping = () => document.activeElement === box();

  function endTyping() {
    [typingFor, box().value] = [null, ""];
    box().blur();
  }

  function send(change, row) {
    const pattern = oa.view.subset?.pattern ?? "";
    oa.marks.correct({ row, column: columnOf(row), pattern, ...change });
  }

  /** What the list knows, as the keys may be ahead of the record. */
  function oddCells(row) {
    let cells = {};
    oa.grid()?.forEachNode(({ data }) => data?.id === row && (cells = data.odd ?? {}));
    return Object.values(cells);
  }

  function obstacle(how, row) {
    if (how === "accept" && !(fixesOf(row)?.proposed.length ?? oddCells(row).some(Boolean))) {
      return "No value is proposed for this row. Press E to type one.";
    }
    const isKnown = columnOf(row) !== null || (!fixesOf(row) && oddCells(row).length);
    return how === "blank" && !isKnown ? "Choose the column to blank." : null;
  }

  function edit(row, at) {
    if (!oa.fixes.offered() || record.fixes.pictures.includes(record.names[at])) return;
    chosen = { row, column: record.names[at] };
    oa.setView({ selected: row });
    oa.fixes.edit();
  }

  oa.fixes = {
    offered: () => Boolean(record?.fixes) && bar().checkVisibility(),
    edit: () => (box().checkVisibility() ? box() : columns()).focus(),
    /** Whether it was sent. */
    apply(how, row) {
      oa.notify(obstacle(how, row));
      if (obstacle(how, row)) return false;
      send({ do: how }, row);
      return true;
    },
  };

  Object.assign(oa.actions, {
    fixRow: (how) => oa.withCurrentRow((row) => oa.fixes.apply(how, row) && oa.setView({ selected: row })),
    fixListed(change) {
      if (change.do !== "type") return oa.marks.correct(change);
      typingFor = change;
      box().focus();
      show();
    },
    setTyped() {
      const [value, listed] = [box().value, typingFor?.rows && typingFor];
      if (!value.trim()) return box().focus();
      endTyping();
      oa.notify(null);
      if (listed) oa.marks.correct({ ...listed, value });
      else oa.withCurrentRow((row) => send({ do: "type", value }, row));
      show();
    },
  });

  oa.on("record", (arrived) => {
    const names = correctable(arrived);
    if (columns() && (!columns().length || String(names) !== String(correctable(record)))) {
      const none = Object.assign(new Option("Column…", ""), { disabled: true });
      columns().replaceChildren(none, ...names.map((name) => new Option(name, name)));
    }
    record = arrived;
    show();
  });
  oa.on("view", (change) => {
    if (typingFor?.rows && ("subset" in change || "grid" in change)) endTyping();
    show();
  });
  oa.on("reply", show);
  oa.on("leaving", () => ([record, chosen, typingFor] = [null, null, null]));
  oa.on("address", (changed) => {
    if (!bar() || !changed.some((name) => oa.ROWS_CHANGE_WITH.includes(name))) return;
    chosen = null;
    endTyping();
  });

  // A value that was refused comes back, to be put right.
  oa.on("refused", (change) => {
    if (change.do !== "type" || !box() || box().value || !(change.rows || change.row === oa.currentRow())) return;
    [typingFor, box().value] = [change, change.value];
    box().focus();
    show();
  });

  oa.on("grid", (api) => {
    api.addEventListener("cellDoubleClicked", ({ data, colDef }) => {
      const [, at] = colDef.field.match(/^c(\d+)$/) ?? [];
      if (data && at) edit(data.id, at);
    });
  });
  document.addEventListener("dblclick", ({ target }) => {
    const line = target.closest("#record [data-at]");
    if (line && fixesOf(oa.currentRow())) edit(oa.currentRow(), line.dataset.at);
  });

  // Starting on a correction chooses its row, or a new ranking could put another in its place.
  document.addEventListener("focusin", ({ target }) => {
    if (target !== box() && target !== columns()) return;
    if (oa.view.selected == null) oa.withCurrentRow((row) => oa.setView({ selected: row }));
    if (target === box()) typingFor ??= { row: oa.currentRow() };
  });
  document.addEventListener("focusout", ({ target }) => {
    if (target !== box() || box().value) return;
    typingFor = null;
    show();
  });
  document.addEventListener("change", ({ target }) => {
    if (target !== columns()) return;
    chosen = { row: oa.currentRow(), column: target.value };
    show();
  });
  document.addEventListener("keydown", (event) => {
    if (event.target !== box() || event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") oa.actions.setTyped();
    else endTyping();
  });
})();
