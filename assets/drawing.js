// A drawing and its history. The address holds it, in the format that store/drawings.py reads.
// Edits are made here, not on the server, so that they cannot overtake one another.
(() => {
  const { oa } = window;
  const MOST_EDITS = 5000;
  const LONGEST_LINK = 8000; // what mail and chat programs and proxies reliably carry
  let start = { x: [], y: [] };
  let past = [];
  let future = [];

  const current = () => oa.address().get("drawing") ?? "";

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
    commit(parts.length ? `v1${parts.join("")}` : "");
  }

  function commit(drawing) {
    if (drawing === current()) return;
    past.push(current());
    future = [];
    show(drawing);
  }

  const show = (drawing) => oa.set({ drawing: drawing || null }, { replace: true });

  function step(from, to) {
    if (!from.length) return;
    to.push(current());
    show(from.pop());
  }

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
    resetDrawing: () => commit(""),
  });

  function showState() {
    const usable = { undo: past.length, redo: future.length, reset: current() };
    for (const [id, on] of Object.entries(usable)) {
      document.getElementById(id)?.setAttribute("aria-disabled", !on);
    }
    document.body.dataset.longLink = Boolean(current()) && location.href.length > LONGEST_LINK;
  }

  oa.on("address", (changed) => {
    if (changed.includes("dataset") || changed.includes("sample")) [past, future] = [[], []];
    showState();
  });
  oa.on("reply", showState);
  oa.on("leaving", () => ([past, future] = [[], []]));

  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || event.target.closest("input, textarea")) return;
    if (key !== "z" && key !== "y") return;
    event.preventDefault();
    oa.actions[key === "y" || event.shiftKey ? "redoEdit" : "undoEdit"]();
  });
})();
