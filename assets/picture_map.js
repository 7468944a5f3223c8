// The map of pictures (ui/explore/picture_view.py): a dot for each, and as many thumbnails as fit without
// touching, so that more appear as one zooms. Plotly keeps the axes and the pointer, to zoom and drag.
(() => {
  const { oa } = window;
  const [LEAST_SIDE, GREATEST_SIDE] = [32, 128]; // in pixels
  const SPACING = 1.1; // between the centres of two thumbnails, in their sides
  const REACH = 8; // pixels within which the pointer is on a point
  const layer = () => document.getElementById("picture-map");
  const graph = () => document.querySelector("#plot .js-plotly-plot");

  const dots = document.createElement("canvas");
  let points = null;
  const tiles = new Map(); // by row
  let inView = []; // each point's row, rank and place in pixels, the oddest first
  let [drawn, hovered, side, frame] = [[], null, { x: 0, y: 0 }, 0];
  const followed = new WeakSet();

  oa.picturesOnMap = () => Boolean(points && oa.reply.pictureMap && layer()?.checkVisibility());

  function decoded({ dtype, bdata }) {
    const { buffer } = Uint8Array.from(atob(bdata), (character) => character.charCodeAt(0));
    return new (dtype === "f8" ? Float64Array : Int32Array)(buffer);
  }

  const extent = (values) => values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));

  oa.callbacks.picturePointsChanged = (data) => {
    points = data && { flagged: data.flagged, palette: data.palette };
    for (const name of data ? ["x", "y", "rows", "ranks", "colours"] : []) points[name] = decoded(data[name]);
    if (points) points.area = extent(points.x) * extent(points.y);
    redraw();
  };

  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  }

  /** Flagged rows have the first claim, and then those already there, so that a pan changes few. */
  function spacedOut(before) {
    const [chosen, cells] = [[], new Map()];
    const [width, height] = [side.x * SPACING, side.y * SPACING];
    const claims = [(each) => each.flagged, (each) => before.has(each.row), () => true];
    for (const claim of claims) {
      for (const point of inView) {
        const cell = Math.floor(point.x / width) * 4096 + Math.floor(point.y / height);
        if (cells.has(cell) || !claim(point)) continue;
        const touches = (other) => other && Math.abs(other.x - point.x) < width && Math.abs(other.y - point.y) < height;
        if ([-4097, -4096, -4095, -1, 1, 4095, 4096, 4097].some((step) => touches(cells.get(cell + step)))) continue;
        cells.set(cell, point);
        chosen.push(point);
      }
    }
    return chosen;
  }

  function draw() {
    const plot = graph();
    const { xaxis, yaxis } = plot?._fullLayout ?? {};
    const before = new Set(drawn.map(({ row }) => row));
    [inView, drawn] = [[], []];
    if (oa.picturesOnMap() && !xaxis) redraw(); // Plotly is still loading
    if (oa.picturesOnMap() && xaxis) {
      if (!followed.has(plot)) for (const event of ["plotly_afterplot", "plotly_relayouting"]) plot.on(event, redraw);
      followed.add(plot);
      place(xaxis, yaxis);
      drawn = spacedOut(before);
      drawDots(xaxis._length, yaxis._length);
    } else dots.remove();
    show();
  }

  function place(xaxis, yaxis) {
    const [width, height] = [xaxis._length, yaxis._length];
    layer().style.cssText = `left: ${xaxis._offset}px; top: ${yaxis._offset}px; width: ${width}px; height: ${height}px`;
    const [[left, right], [bottom, top]] = [xaxis.range, yaxis.range];
    const [across, down] = [width / (right - left), height / (bottom - top)];
    // Few pictures start larger. They grow far more slowly than the zoom, which leaves room for more.
    const unzoomed = Math.max(LEAST_SIDE, 0.35 * Math.sqrt((width * height) / points.rows.length));
    const magnified = Math.abs(points.area * across * down) / (width * height);
    const mean = Math.min(unzoomed + 4 * Math.log2(Math.max(magnified, 1)), GREATEST_SIDE);
    const stretch = Math.sqrt(oa.reply.album.aspect);
    side = { x: Math.round(mean * stretch), y: Math.round(mean / stretch) };
    points.rows.forEach((row, at) => {
      const [x, y] = [(points.x[at] - left) * across, (points.y[at] - top) * down];
      const isNear = Math.abs(2 * x - width) < width + side.x && Math.abs(2 * y - height) < height + side.y;
      if (isNear) inView.push({ row, x, y, rank: points.ranks[at], flagged: at < points.flagged, colour: points.colours[at] });
    });
  }

  function drawDots(width, height) {
    if (!dots.isConnected) layer().prepend(dots);
    Object.assign(dots, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = dots.getContext("2d");
    const radius = Math.min(Math.max(7 - 1.45 * Math.log10(inView.length), 0.9), 4);
    pen.scale(devicePixelRatio, devicePixelRatio);
    let last;
    for (const { x, y, colour } of inView.toReversed()) {
      if (colour !== last) pen.fillStyle = points.palette[(last = colour)];
      // At this size a square looks the same, and takes a tenth of the time.
      if (radius < 1.8) pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      else {
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  /** The plot as a figure to save, with the dots and thumbnails as one image in it. */
  oa.figureWithPictures = () => {
    const { data, layout, _fullLayout } = graph();
    const [width, height] = [_fullLayout.xaxis._length, _fullLayout.yaxis._length];
    const sheet = Object.assign(document.createElement("canvas"), { width: 2 * width, height: 2 * height });
    const pen = sheet.getContext("2d");
    pen.scale(2, 2);
    pen.drawImage(dots, 0, 0, width, height);
    pen.strokeStyle = points.palette.at(-1);
    pen.lineWidth = 2;
    for (const { row, x, y, flagged } of drawn) {
      const box = [x - side.x / 2, y - side.y / 2, side.x, side.y];
      pen.drawImage(tiles.get(row).firstChild, ...box);
      if (flagged) pen.strokeRect(...box);
    }
    const image = { source: sheet.toDataURL(), x: 0, y: 1, sizex: 1, sizey: 1, sizing: "stretch" };
    return { data, layout: { ...layout, width: _fullLayout.width, height: _fullLayout.height, images: [image] } };
  };

  /** The current row and the one under the pointer lie over the others, room or not. */
  function show() {
    const current = oa.currentRow();
    const extra = inView.filter(({ row }) => row === current || row === hovered);
    const left = new Set(tiles.keys());
    for (const { row, x, y, rank, flagged } of [...drawn, ...extra]) {
      if (!tiles.has(row)) tiles.set(row, newTile(row));
      const tile = tiles.get(row);
      left.delete(row);
      tile.style.cssText = `translate: ${x - side.x / 2}px ${y - side.y / 2}px; width: ${side.x}px; height: ${side.y}px`;
      tile.className = `on-map ${flagged ? "flagged" : ""} ${row === current ? "current" : ""} ${row === hovered ? "hovered" : ""}`;
      if (row === hovered) tile.dataset.label = `Row ${(row + 1).toLocaleString("en")} · rank ${rank.toLocaleString("en")}`;
    }
    for (const row of left) {
      tiles.get(row).remove();
      tiles.delete(row);
    }
  }

  function newTile(row) {
    const [tile, image] = [document.createElement("div"), Object.assign(new Image(), { alt: "" })];
    image.dataset.picture = row;
    tile.append(image);
    return layer().appendChild(tile);
  }

  function rowAt({ clientX, clientY }) {
    const box = layer().getBoundingClientRect();
    const apart = ({ x, y }) => [Math.abs(box.left + x - clientX), Math.abs(box.top + y - clientY)];
    const covers = (point) => apart(point)[0] <= side.x / 2 && apart(point)[1] <= side.y / 2;
    const onTop = inView.filter(({ row }) => row === oa.currentRow());
    let [found, nearest] = [[...onTop, ...drawn].find(covers), REACH];
    for (const point of found ? [] : inView) {
      const distance = Math.hypot(...apart(point));
      if (distance < nearest) [found, nearest] = [point, distance];
    }
    return found?.row ?? null;
  }

  const isLooking = ({ target }) =>
    target.matches?.("#plot .nsewdrag") && document.body.dataset.tool === "look" && oa.picturesOnMap();

  document.addEventListener("pointermove", (event) => {
    const row = !event.buttons && isLooking(event) ? rowAt(event) : null;
    if (hovered !== (hovered = row)) show();
  });

  document.addEventListener(
    "pointerdown",
    (down) => {
      if (down.button || !isLooking(down)) return;
      const row = rowAt(down);
      const stayed = (up) => Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 5;
      oa.follow(down, () => {}, (up) => row !== null && stayed(up) && oa.actions.chooseRow(row));
    },
    true,
  );

  for (const name of ["reply", "view"]) oa.on(name, () => (points || tiles.size) && redraw());
  oa.on("asking", ({ view }) => (view.thumbnails = oa.pictureSwitches.tiles));
  oa.on("leaving", () => {
    [points, hovered] = [null, null];
    draw();
  });
})();
