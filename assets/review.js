// What is new in a recurring table (ui/explore/news.py), and dismissing a pattern.
(() => {
  const { oa } = window;

  /** The change of the address that lists the rows which are not new too. */
  oa.allRows = () => (document.querySelector("#news .segments") ? { show: "all" } : {});

  Object.assign(oa.actions, {
    showChanges: () => oa.setProps("changes-dialog", { opened: true }),
    dismissPattern(patterns) {
      oa.actions.changeMarks({ do: "dismiss", patterns });
      oa.setView({ subset: null });
    },
  });

  // Even if the last reply was for this very table, its kept settings are to come back.
  oa.on("address", (changed) => changed.includes("dataset") && ["dataset", "review"].forEach(oa.forget));
})();
