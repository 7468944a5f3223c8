// Carries what the user does to a control into the address (ui/controls.py).
(() => {
  const { oa } = window;
  // Controls that were moved since the server last drew them. Dash also reports the values that
  // the server sets, and those must not be written back.
  const moved = new Set();

  const rounded = (value, { whole }) => (whole ? Math.round(value) : Number(value.toPrecision(3)));

  (window.dashMantineFunctions ??= {}).powerOfTen = (value, coding) => rounded(10 ** value, coding);

  function write(spec, value) {
    if (spec.prefix) {
      const entries = oa.address().getAll(spec.name);
      const others = entries.filter((entry) => entry.replace(/[^=]*$/, "") !== spec.prefix);
      return oa.set({ [spec.name]: [...others, spec.prefix + value] });
    }
    if (value === null || value === "") return oa.set({ [spec.name]: null });
    const plain = spec.log ? rounded(10 ** value, spec) : value;
    oa.set({ [spec.name]: `${plain}${spec.suffix ?? ""}` });
  }

  oa.callbacks.controlsChanged = (values, specs) => {
    const context = window.dash_clientside.callback_context;
    const triggers = new Set(context.triggered.map((trigger) => trigger.prop_id));
    context.inputs_list[0].forEach(({ id }, index) => {
      const [spec, value] = [JSON.parse(specs[index]), values[index] ?? null];
      if (!triggers.has(`${JSON.stringify(id)}.value`)) return;
      if (value === spec.value && !moved.has(specs[index])) return;
      moved[value === spec.value ? "delete" : "add"](specs[index]);
      write(spec, value);
    });
  };

  oa.on("reply", () => moved.clear());

  // Another detector has other parameters. "detector" owns "n_neighbors"; "2.detector", "2.p".
  oa.on("changing", ({ name, outdated }) => {
    if (!name.endsWith("detector")) return;
    for (const control of document.querySelectorAll("[data-parameter]")) {
      const parameter = control.dataset.parameter;
      if (parameter.startsWith(name.slice(0, -"detector".length))) outdated.push(parameter);
    }
  });

  oa.actions.newSample = () => oa.set({ sample: (Number(oa.address().get("sample")) || 0) + 1 });

  document.addEventListener("click", (event) => {
    const data = event.target.closest("[data-set], [data-action]")?.dataset;
    if (data?.set) oa.set(JSON.parse(data.set));
    else if (data) oa.actions[data.action](JSON.parse(data.argument ?? "null"));
  });
})();
