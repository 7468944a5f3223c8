// What pressing on Explore's plot does under each tool. Under Look, plotly keeps the pointer.
(() => {
  const { oa } = window;
  const REACH = 9; // pixels within which a press hits a point
  const SPRAY_SPREAD = 16;
  const SPRAY_MILLISECONDS = 35;
  const EDITING = ["draw", "spray", "box", "lasso"];
  let tool = "look";
  let offeredFor = null;

  /** Converts between the page's pixels and the plot's values, and draws the gesture. */
  function overlayOn(graph, area) {
    const { xaxis, yaxis } = graph._fullLayout;
    const box = area.getBoundingClientRect();
    const axes = [xaxis, yaxis];
    const corner = [box.left, box.top];
    const ink = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    ink.classList.add("ink");
    document.body.append(ink);

    // No more digits than a pixel can tell apart, which keeps the address short.
    function value(axis, pixel) {
      const exact = axis.p2d(pixel);
      const step = Math.abs(axis.p2d(pixel + 0.5) - exact);
      const digits = Math.ceil(Math.log10(Math.abs(exact) / step)) + 1;
      return digits > 0 ? Number(exact.toPrecision(Math.min(digits, 17))) : 0;
    }

    return {
      ink,
      pixel: ({ clientX, clientY }) => [
        Math.min(Math.max(clientX, box.left), box.right),
        Math.min(Math.max(clientY, box.top), box.bottom),
      ],
      place: (pixel) => axes.map((axis, at) => value(axis, pixel[at] - corner[at])),
      position: (pixel) => axes.map((axis, at) => axis.p2l(pixel[at] - corner[at])),
      pixelOf: (place) => axes.map((axis, at) => axis.d2p(place[at]) + corner[at]),
      shape(name, attributes = {}) {
        const shape = ink.appendChild(document.createElementNS(ink.namespaceURI, name));
        return (more) => Object.entries({ ...attributes, ...more }).forEach((pair) => shape.setAttribute(...pair));
      },
      dot([cx, cy]) {
        this.shape("circle", { r: 4 })({ cx, cy });
      },
    };
  }

  const apart = ([x1, y1], [x2, y2]) => Math.hypot(x1 - x2, y1 - y2);

  function encloses(outline, [x, y]) {
    return outline.reduce((inside, [x1, y1], at) => {
      const [x2, y2] = outline.at(at - 1);
      return inside !== (y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1));
    }, false);
  }

  function outlining(overlay, from, square, done) {
    let outline = [from];
    const update = overlay.shape("polygon");
    return {
      move(to) {
        if (square) outline = [from, [to[0], from[1]], to, [from[0], to[1]]];
        else if (apart(to, outline.at(-1)) > 5) outline.push(to);
        update({ points: outline.join(" ") });
      },
      end() {
        overlay.ink.remove();
        done(outline);
      },
    };
  }

  const erasing = (square) => (overlay, from) =>
    outlining(overlay, from, square, (outline) => {
      const points = oa.drawing.points();
      oa.drawing.remove(points.filter(({ place }) => encloses(outline, overlay.pixelOf(place))));
    });

  const gestures = {
    select: (overlay, from) =>
      outlining(overlay, from, false, (outline) => {
        oa.setView({ subset: outline.length > 2 ? { outline: outline.map(overlay.position) } : null });
      }),
    box: erasing(true),
    lasso: erasing(false),

    draw(overlay, from) {
      let [hit, nearest, dragged] = [null, REACH, false];
      for (const point of oa.drawing.points()) {
        const distance = apart(overlay.pixelOf(point.place), from);
        if (distance < nearest) [hit, nearest] = [point, distance];
      }
      const update = overlay.shape("circle", { r: 5 });
      if (!hit) update({ cx: from[0], cy: from[1] });
      return {
        move([cx, cy]) {
          dragged ||= apart([cx, cy], from) > 4;
          if (dragged) update({ cx, cy });
        },
        end(to) {
          if (!hit) oa.drawing.add([overlay.place(to)]);
          else if (dragged) oa.drawing.move(hit, overlay.place(to));
          else {
            overlay.ink.remove();
            oa.drawing.remove([hit]);
          }
        },
      };
    },

    spray(overlay, from) {
      let pointer = from;
      const places = [];
      function addPoint() {
        const radius = SPRAY_SPREAD * Math.sqrt(-2 * Math.log(1 - Math.random()));
        const angle = 2 * Math.PI * Math.random();
        const [clientX, clientY] = [pointer[0] + radius * Math.cos(angle), pointer[1] + radius * Math.sin(angle)];
        const pixel = overlay.pixel({ clientX, clientY });
        places.push(overlay.place(pixel));
        overlay.dot(pixel);
      }
      for (let count = 0; count < 5; count++) addPoint();
      const timer = setInterval(addPoint, SPRAY_MILLISECONDS);
      return {
        move: (to) => (pointer = to),
        stop: () => clearInterval(timer),
        end: () => oa.drawing.add(places),
      };
    },
  };

  function press(down) {
    const graph = down.target.closest?.("#plot .js-plotly-plot");
    const area = graph?.querySelector(".nsewdrag");
    if (!area || down.target !== area || down.button || !(tool in gestures)) return;
    if (document.body.dataset.page !== "explore") return;
    down.preventDefault();
    down.stopPropagation();
    if (down.type !== "pointerdown") return;
    document.activeElement.blur(); // as the press would have done
    if (EDITING.includes(tool) && oa.reply.stale && tableOf(oa.reply.good) !== tableOf(location.search)) return;
    const overlay = overlayOn(graph, area);
    const gesture = gestures[tool](overlay, overlay.pixel(down));
    oa.follow(
      down,
      (event) => gesture.move(overlay.pixel(event)),
      (event) => {
        gesture.stop?.();
        gesture.end(overlay.pixel(event));
        overlay.ink.classList.add("finished"); // it stays until the server has drawn the edit
      },
      () => {
        gesture.stop?.();
        overlay.ink.remove();
      },
    );
  }
  for (const type of ["pointerdown", "mousedown", "touchstart"]) {
    document.addEventListener(type, press, { capture: true, passive: false });
  }

  function tableOf(query) {
    const address = new URLSearchParams(query);
    return `${address.get("dataset")} ${address.get("sample")}`;
  }

  oa.actions.setTool = (chosen) => {
    tool = document.body.dataset.tool = chosen;
    for (const button of document.querySelectorAll("#tools button")) {
      const pressed = JSON.parse(button.dataset.argument) === tool;
      button.setAttribute("aria-pressed", pressed);
      if (pressed) document.getElementById("hint").textContent = button.title;
    }
  };

  oa.on("reply", ({ drawable, selectable, good }) => {
    if (document.body.dataset.page !== "explore") return;
    Object.assign(document.body.dataset, { drawable, selectable });
    // An empty canvas starts with the pen; any other table, even a shared drawing, with Look.
    const address = new URLSearchParams(good);
    if (offeredFor !== address.get("dataset") + "") {
      offeredFor = address.get("dataset") + "";
      tool = offeredFor === "blank" && !address.has("drawing") ? "draw" : "look";
    }
    const usable = EDITING.includes(tool) ? drawable : selectable;
    oa.actions.setTool(usable ? tool : "look");
    const finished = document.querySelectorAll(".ink.finished");
    setTimeout(() => finished.forEach((ink) => ink.remove()), 120);
  });

  oa.on("leaving", () => {
    [tool, offeredFor] = ["look", null];
    document.querySelectorAll(".ink").forEach((ink) => ink.remove());
  });
})();
