// Marks on rows, by button and by key. They are sent one after another, so that none is lost.
(() => {
  const { oa } = window;
  const VERDICT_KEYS = { o: true, f: false, u: null };
  let queue = Promise.resolve();

  const noteBox = () => document.querySelector("#why-marks textarea");
  const rowOf = (box) => JSON.parse(box.id).note;

  function send(change) {
    const request = { table: oa.reply.table, ...change };
    document.body.dataset.busy = true;
    queue = queue.then(async () => {
      try {
        const response = await oa.post("/marks", request, { keepalive: true });
        if (!response.ok) throw new Error((await response.json()).error);
      } catch (error) {
        oa.notify(`The mark was not saved. ${error.message}`);
      }
      oa.setView({ marked: true });
    });
  }

  function mark({ row, outlier }) {
    const box = noteBox();
    const note = box && row === rowOf(box) ? box.value : null;
    if (oa.reply.table) send({ do: "set", row, outlier, note });
  }

  Object.assign(oa.actions, {
    mark(change) {
      oa.view.selected = change.row;
      mark(change);
    },
    changeMarks: send,
  });

  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (key === "enter" && event.target === noteBox()) {
      event.preventDefault();
      return event.target.blur();
    }
    const typing = event.target.closest("input, textarea, [role=dialog]");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    // A row that was chosen a moment ago counts, though the server has not answered yet.
    const row = oa.view.selected ?? oa.reply.selected?.row;
    // Leaving nothing selected moves on to the top row that has no mark yet.
    if (!(key in VERDICT_KEYS) || row == null || !oa.reply.table) return;
    oa.view.selected = null;
    mark({ row, outlier: VERDICT_KEYS[key] });
  });

  // Starting on a note chooses its row, or a new ranking could take the box away.
  document.addEventListener("focusin", (event) => {
    if (event.target === noteBox()) oa.setView({ selected: rowOf(event.target) });
  });

  // A note on a row that is marked already is saved on leaving the box.
  document.addEventListener("change", (event) => {
    if (event.target !== noteBox()) return;
    const pressed = document.querySelector("#why-marks [aria-pressed=true]");
    if (pressed) mark({ row: rowOf(event.target), outlier: !pressed.previousSibling });
  });

  // Neither a press on a plot nor closing the tab leaves the box by itself.
  for (const type of ["pointerdown", "pagehide"]) {
    addEventListener(type, (event) => event.target === noteBox() || noteBox()?.blur(), true);
  }
})();
