// The selected row's whole record (ui/explore/record.py). It may have thousands of cells, too many for Dash.
(() => {
  const { oa } = window;

  const LONG = 60; // characters; such a cell gets a line to itself
  const MANY = 18; // cells; with more, the odd ones come first, as not all are in view

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children); // a string is appended as text
    return made;
  }

  const cell = (text, kind = "") => element("dd", text === null ? `${kind} empty` : kind, text ?? "empty");

  oa.painters["record-cells.data"] = (record) => {
    const { names = [], cells, odd, twin, rows, fixes } = record ?? {};
    const lines = names.map((name, at) => {
      const fixed = fixes?.fixed[at];
      const own = cell(cells[at], fixed !== undefined ? "replaced" : at in odd ? "odd" : "");
      const line = element("div", name.length + (cells[at]?.length ?? 0) > LONG ? "long" : "", element("dt", "", name), own);
      line.dataset.at = at;
      if (fixed !== undefined) line.append(cell(fixed, "fixed"));
      else if (odd[at]) line.append(element("dd", "expected", `expected ${odd[at]}`));
      if (twin) line.append(cell(twin[at], twin[at] === cells[at] ? "same" : "different"));
      return line;
    });
    if (twin) lines.unshift(element("div", "heads", element("dt", "", "Column"), ...rows.map((row) => cell(row))));
    const kind = twin ? "twins" : names.length > MANY ? "many" : "";
    document.getElementById("record")?.replaceChildren(element("dl", kind + (fixes?.dropped ? " dropped" : ""), ...lines));
    oa.emit("record", record);
  };
})();
