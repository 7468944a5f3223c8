// Explore's Time view (ui/explore/time_view.py): choosing an incident, a group or a measure.
(() => {
  const { oa } = window;
  const TRACK_NAMES = ["series", "measure"];

  oa.actions.showIncident = ({ row, span }) => {
    oa.setView({ selected: row, zoom: { key: oa.reply.zoomKey, spans: [span, [0, 1]], row } });
  };

  oa.on("changing", ({ name, outdated }) => {
    if (TRACK_NAMES.includes(name)) outdated.push("page");
    if (name === "group") outdated.push("series", "page");
  });

  // The chosen row's track is always drawn, and would stay above those that are asked for now.
  oa.on("address", (changed) => {
    if (changed.some((name) => [...TRACK_NAMES, "page"].includes(name))) oa.view.selected = null;
  });

  // Only the list moves: scrollIntoView would also scroll a phone's page.
  let shown;
  oa.on("reply", () => {
    const chosen = document.querySelector("#incidents [aria-pressed='true']");
    if (chosen && chosen.dataset.argument !== shown) {
      const list = chosen.closest("ul");
      const [own, frame] = [chosen, list].map((each) => each.getBoundingClientRect());
      list.scrollTop += Math.min(own.top - frame.top, 0) || Math.max(own.bottom - frame.bottom, 0);
    }
    shown = chosen?.dataset.argument;
  });
})();
