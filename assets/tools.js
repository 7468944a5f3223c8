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
  function surfaceOf(graph, area) {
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

  function outlining(surface, from, square, done) {
    let outline = [from];
    const update = surface.shape("polygon");
    return {
      move(to) {
        if (square) outline = [from, [to[0], from[1]], to, [from[0], to[1]]];
        else if (apart(to, outline.at(-1)) > 5) outline.push(to);
        update({ points: outline.join(" ") });
      },
      end() {
        surface.ink.remove();
        done(outline);
      },
    };
  }

  const erasing = (square) => (surface, from) =>
    outlining(surface, from, square, (outline) => {
      const points = oa.drawing.points();
      oa.drawing.remove(points.filter(({ place }) => encloses(outline, surface.pixelOf(place))));
    });

  const gestures = {
    select: (surface, from) =>
      outlining(surface, from, false, (outline) => {
        oa.look({ subset: outline.length > 2 ? { outline: outline.map(surface.position) } : null });
      }),
    box: erasing(true),
    lasso: erasing(false),

    draw(surface, from) {
      let [hit, nearest, dragged] = [null, REACH, false];
      for (const point of oa.drawing.points()) {
        const distance = apart(surface.pixelOf(point.place), from);
        if (distance < nearest) [hit, nearest] = [point, distance];
      }
      const update = surface.shape("circle", { r: 5 });
      if (!hit) update({ cx: from[0], cy: from[1] });
      return {
        move([cx, cy]) {
          dragged ||= apart([cx, cy], from) > 4;
          if (dragged) update({ cx, cy });
        },
        end(to) {
          if (!hit) oa.drawing.add([surface.place(to)]);
          else if (dragged) oa.drawing.move(hit, surface.place(to));
          else {
            surface.ink.remove();
            oa.drawing.remove([hit]);
          }
        },
      };
    },

    spray(surface, from) {
      let nozzle = from;
      const places = [];
      function puff() {
        const radius = SPRAY_SPREAD * Math.sqrt(-2 * Math.log(1 - Math.random()));
        const angle = 2 * Math.PI * Math.random();
        const [clientX, clientY] = [nozzle[0] + radius * Math.cos(angle), nozzle[1] + radius * Math.sin(angle)];
        const pixel = surface.pixel({ clientX, clientY });
        places.push(surface.place(pixel));
        surface.dot(pixel);
      }
      for (let count = 0; count < 5; count++) puff();
      const timer = setInterval(puff, SPRAY_MILLISECONDS);
      return {
        move: (to) => (nozzle = to),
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
    if (EDITING.includes(tool) && oa.reply.stale && tableOf(oa.reply.good) !== tableOf(location.search)) return;
    const surface = surfaceOf(graph, area);
    const gesture = gestures[tool](surface, surface.pixel(down));
    oa.follow(
      down,
      (event) => gesture.move(surface.pixel(event)),
      (event) => {
        gesture.stop?.();
        gesture.end(surface.pixel(event));
        surface.ink.classList.add("dry"); // it stays until the server has drawn the edit
      },
      () => {
        gesture.stop?.();
        surface.ink.remove();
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

  oa.on("reply", ({ drawable = false, selectable = false, good }) => {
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
    const dry = document.querySelectorAll(".ink.dry");
    setTimeout(() => dry.forEach((ink) => ink.remove()), 120);
  });

  oa.on("leaving", () => {
    [tool, offeredFor] = ["look", null];
    document.querySelectorAll(".ink").forEach((ink) => ink.remove());
  });
})();
