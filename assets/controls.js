// Writes the controls' values to the address (ui/components/controls.py).
(() => {
  const { oa } = window;
  // Controls that were moved since the server last drew them. Dash also reports the values that
  // the server sets, and those must not be written back.
  const moved = new Set();
  const LAST_VALUE_MILLISECONDS = 60; // a slider reports its value a frame or two late
  let dragged = null; // while a slider is held, the changes that wait for its release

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
      // The value that marks the outliers lasts for as long as its column is the label.
      const label = oa.address().get("label");
      const outdated = value === "label" || `${label}=`.startsWith(spec.prefix);
      return oa.set({ [spec.name]: [...others, spec.prefix + value], label: outdated ? null : label });
    }
    if (Array.isArray(value)) return oa.set({ [spec.name]: value });
    if (value === null || value === "") return oa.set({ [spec.name]: null });
    const plain = spec.log ? rounded(10 ** value, spec) : value;
    oa.set({ [spec.name]: `${plain}${spec.suffix ?? ""}` });
  }

  function changed(text, value) {
    const spec = JSON.parse(text);
    const same = JSON.stringify(value) === JSON.stringify(spec.value);
    if (same && !moved.has(text)) return;
    moved[same ? "delete" : "add"](text);
    write(spec, value);
  }

  oa.callbacks.controlsChanged = (values, specs) => {
    const context = window.dash_clientside.callback_context;
    const triggers = new Set(context.triggered.map((trigger) => trigger.prop_id));
    context.inputs_list[0].forEach(({ id }, index) => {
      if (!triggers.has(`${JSON.stringify(id)}.value`)) return;
      const change = [specs[index], values[index] ?? null];
      if (dragged) dragged.set(id.control, change);
      else changed(...change);
    });
  };

  // One drag is one change of the address, and so one step of the browser's history.
  document.addEventListener("pointerdown", (down) => {
    if (!down.target.closest(".mantine-Slider-root")) return;
    const changes = (dragged = new Map());
    function finish() {
      if (dragged === changes) dragged = null;
      changes.forEach((change) => changed(...change));
    }
    const released = () => setTimeout(finish, LAST_VALUE_MILLISECONDS);
    oa.follow(down, () => {}, released, released);
  });

  oa.on("reply", () => moved.clear());

  // After Back, the server takes a control to be right that was moved before its last answer.
  oa.on("returning", () => {
    for (const part of moved.size ? Object.keys(oa.reply.sent ?? {}) : []) {
      if (part.includes("-control")) delete oa.reply.sent[part];
    }
    moved.clear();
  });

  // Another detector has other parameters. "detector" owns "n_neighbors"; "2.detector", "2.p".
  oa.on("changing", ({ name, outdated }) => {
    if (!name.endsWith("detector")) return;
    for (const control of document.querySelectorAll("[data-parameter]")) {
      const parameter = control.dataset.parameter;
      if (parameter.startsWith(name.slice(0, -"detector".length))) outdated.push(parameter);
    }
  });

  oa.actions.newSample = () => oa.set({ sample: (Number(oa.address().get("sample")) || 0) + 1 });

  oa.actions.setLog = ({ names, on, usual }) => {
    const logged = new Set(oa.address().has("log") ? oa.address().getAll("log") : usual);
    for (const name of names) logged[on ? "add" : "delete"](name);
    logged.delete("");
    // An empty entry says "no column", where no entry at all would mean the dataset's `usual` ones.
    oa.set({ log: logged.size ? [...logged] : [""] });
  };

  document.addEventListener("click", (event) => {
    const data = event.target.closest("[data-set], [data-action]")?.dataset;
    if (data?.set) oa.set(JSON.parse(data.set));
    else if (data) oa.actions[data.action](JSON.parse(data.argument ?? "null"));
  });
})();
