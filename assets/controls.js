// Writes the controls' values to the address (ui/components/controls.py).
(() => {
  const { oa } = window;
  // Controls that were moved since the server last drew them. Dash also reports the values that
  // the server sets, and those must not be written back.
  const moved = new Set();
  const LAST_VALUE_MILLISECONDS = 60; // a slider reports its value a frame or two late
  let dragged = null; // while a slider is held, the changes that wait for its release
  let inUse = null; // the control that is held, or has text that is not in the address yet
  const lastScaling = new Map(); // by name, the kind that the switch turned off

  oa.controlInUse = () => inUse;
  /** A dropdown keeps the focus after a choice, but has no text of the user's to undo. */
  oa.takesText = (element) =>
    element.matches("input, textarea") && (element === inUse || !element.matches(".mantine-Select-input"));

  function endUse() {
    inUse = null;
    if (oa.heldBack) oa.ask();
    oa.heldBack = false;
  }

  document.addEventListener("input", ({ target }) => target.id.startsWith('{"control"') && (inUse = target));
  document.addEventListener("focusout", ({ target }) => {
    if (target === inUse) setTimeout(() => target === inUse && endUse(), LAST_VALUE_MILLISECONDS);
  });
  oa.on("address", () => dragged || (inUse = null));

  // Typing in a dropdown starts a search, in place of adding to the name of its choice.
  function selectChoice({ type, key, target }) {
    const searching = target === inUse && target.dataset.expanded;
    if (searching || !target.matches(".mantine-Select-input:not([readonly])")) return;
    if (type !== "keydown" || key?.length === 1) target.select();
  }
  for (const type of ["focusin", "click", "keydown"]) document.addEventListener(type, selectChoice, true);

  const rounded = (value, { whole }) => (whole ? Math.round(value) : Number(value.toPrecision(3)));

  (window.dashMantineFunctions ??= {}).powerOfTen = (value, coding) => rounded(10 ** value, coding);

  // People type "lof" or "knn" as readily as a full name, and "k means" without its hyphen.
  window.dashMantineFunctions.byNameOrKey = ({ options, search }) => {
    const words = search.toLowerCase().split(/\s+/);
    const fits = ({ label, value }) => words.every((word) => `${label} ${value}`.toLowerCase().includes(word));
    return options.map((group) => ({ ...group, items: group.items.filter(fits) }));
  };

  function write(spec, value) {
    if (spec.prefix) {
      const entries = oa.address().getAll(spec.name);
      const others = entries.filter((entry) => entry.replace(/[^=]*$/, "") !== spec.prefix);
      if (Array.isArray(value)) return oa.set({ [spec.name]: [...others, ...value.map((each) => spec.prefix + each)] });
      // The value that marks the outliers lasts for as long as its column is the label.
      const label = oa.address().get("label");
      const outdated = value === "label" || `${label}=`.startsWith(spec.prefix);
      return oa.set({ [spec.name]: [...others, spec.prefix + value], label: outdated ? null : label });
    }
    if (Array.isArray(value)) return oa.set({ [spec.name]: value.length ? value : (spec.none ?? value) });
    if (Object.hasOwn(spec.written ?? {}, value)) return oa.set({ [spec.name]: spec.written[value] });
    if (value === null || value === "") return oa.set({ [spec.name]: null });
    const plain = spec.log ? rounded(10 ** value, spec) : value;
    oa.set({ [spec.name]: `${plain}${spec.suffix ?? ""}` });
  }

  function changed(id, text, value) {
    const spec = JSON.parse(text);
    const same = JSON.stringify(value) === JSON.stringify(spec.value);
    if (same && !moved.has(text)) return;
    moved[same ? "delete" : "add"](text);
    // Whatever comes of the change, Back or Cancel too, the server is to draw the control anew.
    oa.partsAround(document.getElementById(JSON.stringify(id))).forEach(oa.forget);
    write(spec, value);
  }

  oa.callbacks.controlsChanged = (values, specs) => {
    const context = window.dash_clientside.callback_context;
    const triggers = new Set(context.triggered.map((trigger) => trigger.prop_id));
    context.inputs_list[0].forEach(({ id }, index) => {
      if (!triggers.has(`${JSON.stringify(id)}.value`)) return;
      const change = [id, specs[index], values[index] ?? null];
      if (dragged) dragged.set(id.control, change);
      else changed(...change);
    });
  };

  // One drag is one change of the address, and so one step of the browser's history.
  document.addEventListener("pointerdown", (down) => {
    if (!down.target.closest(".mantine-Slider-root")) return;
    const changes = (dragged = new Map());
    inUse = down.target;
    function finish() {
      changes.forEach((change) => changed(...change));
      if (dragged !== changes) return;
      dragged = null;
      endUse();
    }
    const released = () => setTimeout(finish, LAST_VALUE_MILLISECONDS);
    oa.follow(down, () => {}, released, released);
  });

  oa.on("reply", () => inUse || moved.clear());
  oa.on("returning", () => moved.clear());

  // Another detector has other parameters. "detector" owns "n_neighbors"; "2.detector", "2.p".
  oa.on("changing", ({ name, outdated }) => {
    if (!name.endsWith("detector")) return;
    for (const control of document.querySelectorAll("[data-parameter]")) {
      const parameter = control.dataset.parameter;
      if (parameter.startsWith(name.slice(0, -"detector".length))) outdated.push(parameter);
    }
  });

  oa.actions.newSample = () => oa.set({ sample: (Number(oa.address().get("sample")) || 0) + 1 });

  // These edit the setting as it is now, which may be ahead of the button that the server drew.
  Object.assign(oa.actions, {
    setEntries({ name, values, on, usual, joined }) {
      const given = oa.address().getAll(name);
      const entries = new Set(!given.length ? usual : joined ? given.join(",").split(",") : given);
      const adding = on ?? !values.every((value) => entries.has(value));
      for (const value of values) entries[adding ? "add" : "delete"](value);
      entries.delete("");
      if (entries.size) oa.set({ [name]: joined ? [...entries].join(",") : [...entries] });
      // An empty entry says "none", where no entry at all would mean the `usual` ones.
      else if (!joined) oa.set({ [name]: usual.length ? [""] : null });
    },
    toggleScaling({ name, drawn }) {
      const scale = oa.latest(name, drawn);
      if (scale !== "none") lastScaling.set(name, scale);
      oa.set({ [name]: scale === "none" ? (lastScaling.get(name) ?? "standard") : "none" });
    },
  });

  document.addEventListener("click", (event) => {
    const data = event.target.closest("[data-set], [data-action]")?.dataset;
    if (data?.set) oa.set(JSON.parse(data.set));
    else if (data) oa.actions[data.action](JSON.parse(data.argument ?? "null"));
  });
})();
