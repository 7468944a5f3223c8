// A drawing and its history. The address holds it, in the format that store/drawings.py reads.
// Edits are made here, not on the server, so that they cannot overtake one another.
(() => {
  const { oa } = window;
  const MOST_EDITS = 5000;
  const LONGEST_LINK = 8000; // what mail and chat programs and proxies reliably carry
  let start = { x: [], y: [] };
  let past = []; // addresses, so that a drawing that was left for other data can be brought back
  let future = [];
  let stepping = false;
  let marksSince = 0; // changes of the marks since the last edit, which Ctrl+Z takes back first
  // The entries of the browser's history that differ only in their settings share one drawing.
  const latest = new Map();
  let visit = history.state?.visit;

  const current = (address = oa.address()) => address.get("drawing") ?? "";
  const tableOf = (address) => ["dataset", "sample", "sheet"].map((name) => address.get(name)).join();

  function read() {
    const edits = { added: [], moved: new Map(), removed: new Set() };
    for (const [, kind, text] of current().matchAll(/([amr])([-+\d.e_]+)/g)) {
      const numbers = text.split("_").map(Number);
      if (kind === "a") edits.added.push(numbers);
      else if (kind === "m") edits.moved.set(numbers[0], numbers.slice(1));
      else edits.removed.add(numbers[0]);
    }
    return edits;
  }

  function write({ added, moved, removed }) {
    const parts = [
      ...[...removed].map((row) => `r${row}`),
      ...[...moved].map(([row, place]) => `m${row}_${place.join("_")}`),
      ...added.filter(Boolean).map((place) => `a${place.join("_")}`),
    ];
    if (parts.length > MOST_EDITS) {
      return oa.notify(`A drawing holds at most ${MOST_EDITS.toLocaleString("en")} edits.`);
    }
    show(parts.length ? `v1${parts.join("")}` : "");
  }

  const show = (drawing) => drawing !== current() && oa.set({ drawing: drawing || null }, { replace: true });

  function step(from, to) {
    if (!from.length) return;
    const address = from.pop();
    to.push(oa.address());
    stepping = true;
    if (tableOf(address) === tableOf(oa.address())) show(current(address));
    else oa.go(location.pathname, address);
    stepping = false;
    showState();
  }

  function noteVisit(before = oa.address()) {
    const continued = visit && tableOf(before) === tableOf(oa.address()) && current(before) === current();
    visit = history.state?.visit ?? (continued ? visit : crypto.getRandomValues(new Uint32Array(1))[0]);
    if (!history.state) history.replaceState({ visit }, "");
    latest.set(visit, current());
  }

  oa.on("started", () => noteVisit());

  oa.on("returning", () => {
    const [drawing, address] = [latest.get(history.state?.visit), oa.address()];
    if (drawing === undefined || drawing === current()) return;
    if (drawing) address.set("drawing", drawing);
    else address.delete("drawing");
    oa.writeAddress(location.pathname, address, true);
  });

  // Whatever changes the drawing can be undone: an edit, a link, Cancel or another dataset.
  oa.on("arrived", (before) => {
    noteVisit(before);
    const sameTable = tableOf(before) === tableOf(oa.address());
    if (stepping || (sameTable && current(before) === current())) return;
    if (sameTable || current(before)) past.push(before);
    [future, marksSince] = [[], 0];
  });

  oa.on("marked", (change) => (marksSince = Math.max(0, marksSince + (change.do === "undo" ? -1 : 1))));

  oa.drawing = {
    /** Every point, with `row` if it is of the table and `index` if it was added. */
    points() {
      const { added, moved, removed } = read();
      const own = start.x.map((x, row) => ({ row, place: moved.get(row) ?? [x, start.y[row]] }));
      const kept = own.filter(({ row }) => !removed.has(row));
      return [...kept, ...added.map((place, index) => ({ index, place }))];
    },
    add(places) {
      const edits = read();
      edits.added.push(...places);
      write(edits);
    },
    move({ row, index }, place) {
      const edits = read();
      if (row == null) edits.added[index] = place;
      else edits.moved.set(row, place);
      write(edits);
    },
    remove(points) {
      const edits = read();
      for (const { row, index } of points) {
        if (row == null) edits.added[index] = null;
        else {
          edits.removed.add(row);
          edits.moved.delete(row);
        }
      }
      write(edits);
    },
  };

  oa.callbacks.canvasChanged = (points) => void (start = points ?? start);

  Object.assign(oa.actions, {
    undoEdit: () => step(past, future),
    redoEdit: () => step(future, past),
    resetDrawing: () => show(""),
  });

  function showState() {
    const usable = { undo: past.length, redo: future.length, reset: current() };
    for (const [id, on] of Object.entries(usable)) {
      document.getElementById(id)?.setAttribute("aria-disabled", !on);
    }
    document.body.dataset.longLink = Boolean(current()) && location.href.length > LONGEST_LINK;
  }

  oa.on("address", showState);
  oa.on("reply", showState);

  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || (key !== "z" && key !== "y")) return;
    if (document.body.dataset.page !== "explore" || oa.takesText(event.target)) return;
    event.preventDefault();
    if (key === "y" || event.shiftKey) oa.actions.redoEdit();
    else if (marksSince) oa.actions.changeMarks({ do: "undo" });
    else oa.actions.undoEdit();
  });
})();
