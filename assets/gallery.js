// The gallery (ui/explore/picture_view.py): the grid's rows as tiles, of which only those in view exist.
(() => {
  const { oa } = window;
  const ROWS_AHEAD = 60; // loaded on either side of those in view, for the keys and for scrolling
  const frame = () => document.getElementById("gallery");
  const isShown = () => Boolean(oa.reply.album && frame()?.checkVisibility());
  const newList = (request = null) => ({ request, rows: new Map(), count: null });

  const tiles = new Map(); // by row
  let shown = newList();
  let wanted = shown; // it takes the place of `shown` once its rows in view have arrived
  let [loading, narrowed, album, size] = [false, false, null, "medium"];
  let grid = { across: 1, width: 1, height: 1, gap: 0 }; // in pixels, with the gap between tiles
  let current = {}; // the row and its index, as last brought into view
  let left = [0, 0]; // the indices that a re-ranked row led away from, where the next verdict returns
  let awaited = null; // the index of a row to choose when it arrives

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  const sheet = element("div", "sheet");
  const count = () => wanted.count ?? shown.count ?? 0;
  const topOf = (index) => Math.floor(index / grid.across) * grid.height;

  /** The first index in view, and the one after the last. */
  function inView(more = 0) {
    const { scrollTop, clientHeight } = frame();
    const lines = [Math.floor(scrollTop / grid.height), Math.ceil((scrollTop + clientHeight) / grid.height)];
    return [Math.max(lines[0] * grid.across - more, 0), lines[1] * grid.across + more];
  }

  function measure() {
    const style = getComputedStyle(frame());
    const [least, gap, caption] = ["--tile", "--gap", "--caption"].map((name) => parseFloat(style.getPropertyValue(name)));
    const { aspect } = oa.reply.album;
    const room = frame().clientWidth - gap;
    const across = Math.max(Math.floor(room / (least * Math.sqrt(aspect) + gap)), 1);
    const width = Math.floor(room / across);
    const height = Math.round((width - gap) / aspect) + caption + gap;
    if (across === grid.across && width === grid.width && height === grid.height) return;
    const [first, last] = inView();
    const index = indexOf(oa.currentRow());
    grid = { across, width, height, gap };
    sheet.style.cssText = `--width: ${width - gap}px; --height: ${height - gap}px`;
    sheet.classList.remove("reordered");
    fitSheet();
    frame().scrollTop = topOf(first);
    if (index >= first && index < last) reveal(index);
  }

  function fitSheet() {
    sheet.style.height = `${Math.ceil(count() / grid.across) * grid.height + grid.gap}px`;
  }

  function indexOf(row) {
    for (const [index, { id }] of shown.rows) if (id === row) return index;
    return -1;
  }

  function reveal(index) {
    const [top, { scrollTop, clientHeight }] = [topOf(index), frame()];
    sheet.style.height = `${Math.max(sheet.offsetHeight, top + grid.height + grid.gap)}px`; // before the count is known
    frame().scrollTop = Math.min(Math.max(scrollTop, top + grid.height + grid.gap - clientHeight), top);
  }

  /** One request at a time, so that what a quick scroll passes is never asked for. */
  async function load() {
    if (loading) return;
    loading = true;
    while (isShown() && wanted.request) {
      const list = wanted;
      const lacking = ([from, to]) => {
        for (let index = from; index < Math.min(to, list.count ?? Infinity); index++) if (!list.rows.has(index)) return index;
        return null;
      };
      if (list !== shown && list.count !== null && (lacking(inView()) ?? lacking(left)) === null) shown = list;
      draw();
      const startRow = lacking(inView()) ?? lacking(left) ?? lacking(inView(Math.max(ROWS_AHEAD, 2 * grid.across)));
      if (startRow === null) break;
      const block = await oa.post("/rows", { ...list.request, startRow }).then((got) => got.json()).catch(() => ({}));
      if (!block.rows) {
        list.request = null; // the next reply starts again
        if (block.expired) oa.ask();
        continue;
      }
      list.count = block.count;
      block.rows.forEach((row, at) => list.rows.set(startRow + at, row));
      if (isShown()) fitSheet();
    }
    loading = false;
  }

  function newTile(row) {
    const image = Object.assign(element("img", ""), { alt: "", draggable: false });
    image.dataset.picture = row;
    const marks = [
      ["outlier", "!", "Mark as a real outlier (key O)"],
      ["fine", "✓", "Mark as fine (key F)"],
    ].map(([verdict, sign, title]) => {
      const button = Object.assign(element("button", `mark ${verdict}`, sign), { title, ariaLabel: title, tabIndex: -1 });
      Object.assign(button.dataset, { action: "markTile", argument: JSON.stringify([row, verdict === "outlier"]) });
      return button;
    });
    const picture = element("div", "frame", image, element("span", "fault"), element("span", "marks", ...marks));
    const caption = element("div", "caption", element("b", "rank"), element("span", "name"));
    const tile = Object.assign(element("div", "tile", picture, caption), { id: `tile-${row}`, role: "option" });
    tile.dataset.row = row;
    return sheet.appendChild(tile);
  }

  function describe(tile, { picture, rank, flagged, reason, fault, odd = {} }) {
    const expected = Object.values(odd).find(Boolean);
    tile.title = reason ?? picture ?? "";
    tile.classList.toggle("flagged", flagged);
    tile.querySelector(".rank").textContent = `${flagged ? "★ " : ""}${rank.toLocaleString("en")}`;
    tile.querySelector(".name").textContent = picture?.split(/[\\/]/).slice(-2).join("/") ?? "";
    tile.querySelector(".fault").textContent = fault && expected ? `${fault} → ${expected}` : (fault ?? "");
  }

  function draw() {
    if (!isShown()) return;
    const [from, to] = inView(grid.across);
    const [unseen, chosen] = [new Set(tiles.keys()), oa.currentRow()];
    for (let index = from; index < to; index++) {
      const data = shown.rows.get(index);
      if (!data) continue;
      if (!tiles.has(data.id)) tiles.set(data.id, { tile: newTile(data.id) });
      const drawn = tiles.get(data.id);
      const { tile } = drawn;
      unseen.delete(data.id);
      if (drawn.data !== data) describe(tile, (drawn.data = data));
      tile.style.translate = `${grid.gap + (index % grid.across) * grid.width}px ${grid.gap + topOf(index)}px`;
      Object.assign(tile, { ariaSelected: data.id === chosen, ariaPosInSet: index + 1, ariaSetSize: shown.count });
      const verdict = oa.marks.verdict(data.id);
      tile.querySelectorAll(".mark").forEach((button, at) => (button.ariaPressed = verdict === !at));
    }
    for (const row of unseen) {
      tiles.get(row).tile.remove();
      tiles.delete(row);
    }
    frame().setAttribute("aria-activedescendant", tiles.has(chosen) ? `tile-${chosen}` : "");
    showCount();
    if (shown.rows.has(awaited)) {
      const { id } = shown.rows.get(awaited);
      awaited = null;
      oa.setView({ selected: id });
    }
  }

  function showCount() {
    const { sortModel = [], filterModel = {} } = shown.request ?? {};
    const label = document.getElementById("gallery-count");
    const counted = shown.count === 1 ? "1 picture" : `${shown.count?.toLocaleString("en")} pictures`;
    const text = shown.count === null ? "" : counted + (sortModel.length || shown.count < 2 ? "" : ", oddest first");
    if (label.textContent !== text) label.textContent = text;
    document.getElementById("unsort").hidden = !sortModel.length && !Object.keys(filterModel).length;
  }

  function refresh() {
    if (!isShown()) return;
    measure();
    draw();
    load();
  }
  const resizing = new ResizeObserver(() => requestAnimationFrame(refresh));

  function forget() {
    [shown, current, awaited, left] = [(wanted = newList()), {}, null, [0, 0]];
    tiles.clear();
    sheet.replaceChildren();
    sheet.style.height = 0;
    document.body.dataset.enlarged = false;
  }

  oa.on("reply", (reply) => {
    if (album !== (album = reply.album?.key)) forget();
    if (!isShown()) return void (current = {});
    if (!sheet.isConnected) {
      frame().append(sheet);
      frame().addEventListener("scroll", refresh, { passive: true });
      resizing.observe(frame());
      oa.actions.setTileSize(size);
    }
    measure();
    const { sortModel = [], filterModel = {} } = oa.view.grid ?? {};
    const request = { listing: reply.listing, sortModel, filterModel };
    if (JSON.stringify(request) !== JSON.stringify(wanted.request)) {
      wanted = Object.assign(newList(request), { narrowed });
      sheet.classList.add("reordered");
      if (narrowed) frame().scrollTop = 0;
    }
    const [{ row, index }, [first, last]] = [reply.selected, inView()];
    // A verdict may send its row to the far end of the list, where the user does not wish to go.
    const followed = current.index >= first && current.index < last && oa.marks.verdict(row) === null;
    const moved = narrowed || row !== current.row || (index !== current.index && followed);
    if (moved && row === current.row && index >= last) left = inView(ROWS_AHEAD);
    if (index != null && moved && awaited === null) reveal(index);
    [current, narrowed] = [{ row, index }, false];
    refresh();
  });

  oa.on("view", (change) => (narrowed ||= "subset" in change || "grid" in change));
  for (const name of ["view", "marked", "marks"]) oa.on(name, draw);
  oa.on("address", (changed) => changed.includes("tab") && (document.body.dataset.enlarged = false));
  oa.on("leaving", () => {
    resizing.disconnect();
    sheet.remove();
    forget();
  });

  const asGrid = {
    forEachNode: (visit) => (wanted.narrowed ? wanted : shown).rows.forEach((data, rowIndex) => visit({ data, rowIndex })),
    getDisplayedRowCount: () => shown.count,
    ensureIndexVisible(index) {
      reveal(index);
      frame().focus({ preventScroll: true }); // or Enter would press the chip that was last clicked
    },
    steps: () => ({ arrowleft: -1, arrowright: 1, arrowup: -grid.across, arrowdown: grid.across }),
  };
  /** While it is on screen, what cursor.js needs of a list. */
  oa.gallery = () => (isShown() ? asGrid : null);

  Object.assign(oa.actions, {
    markTile: ([row, outlier]) => oa.marks.judge(row, oa.marks.verdict(row) === outlier ? null : outlier),
    setTileSize(chosen) {
      size = frame().dataset.size = chosen;
      for (const button of document.querySelectorAll("#tile-sizes button")) {
        button.ariaPressed = JSON.parse(button.dataset.argument) === size;
      }
      refresh();
    },
    enlarge() {
      const { dataset } = document.body;
      dataset.enlarged = dataset.enlarged !== "true";
    },
    resetGrid() {
      oa.grid().setFilterModel(null);
      oa.grid().applyColumnState({ defaultState: { sort: null } });
    },
  });

  const tileAt = ({ target }) => !target.closest("button") && target.closest("#gallery .tile");
  document.addEventListener("click", (event) => tileAt(event) && oa.actions.chooseRow(Number(tileAt(event).dataset.row)));
  document.addEventListener("dblclick", (event) => tileAt(event) && oa.actions.enlarge());

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!oa.reply.album || !frame() || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.closest("input, textarea, [role=dialog], .ag-popup")) return;
    if (key === "Escape") document.body.dataset.enlarged = false;
    if (key === "h" || key === "H") oa.actions.switchPictures("heat");
    if (!isShown() || !(target === document.body || target.closest("button, a, #gallery"))) return;
    const page = grid.across * Math.max(Math.floor(frame().clientHeight / grid.height), 1);
    const from = awaited ?? Math.max(indexOf(oa.currentRow()), 0);
    const index = { Home: 0, End: Infinity, PageUp: from - page, PageDown: from + page }[key];
    if (key === "Enter" && !target.closest("button, a")) oa.actions.enlarge();
    if (index === undefined || !count()) return;
    event.preventDefault();
    asGrid.ensureIndexVisible((awaited = Math.min(Math.max(index, 0), count() - 1)));
    refresh();
  });
})();
