// Marks on rows, by button and by key. They are sent one after another, so that none is lost.
(() => {
  const { oa } = window;
  const VERDICT_KEYS = { o: true, f: false, u: null };
  let queue = Promise.resolve();

  function send(change, then = {}) {
    const body = JSON.stringify({ table: oa.reply.table, ...change });
    document.body.dataset.busy = true;
    queue = queue.then(async () => {
      try {
        const headers = { "Content-Type": "application/json" };
        const response = await fetch("/marks", { method: "POST", headers, body, keepalive: true });
        if (!response.ok) throw new Error((await response.json()).error);
      } catch (error) {
        oa.notify(`The mark was not saved. ${error.message}`);
      }
      oa.look({ marked: true, ...then });
    });
  }

  function mark({ row, outlier }, then) {
    const box = document.querySelector("#why-marks textarea");
    const note = box && row === oa.reply.selected?.row ? box.value : null;
    if (oa.reply.table) send({ do: "set", row, outlier, note }, then);
  }

  Object.assign(oa.actions, {
    mark: (change) => mark(change, { selected: change.row }),
    changeMarks: (change) => send(change),
  });

  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (key === "enter" && event.target.closest("#why-marks textarea")) {
      event.preventDefault();
      return event.target.blur();
    }
    const typing = event.target.closest("input, textarea, [role=dialog]");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const row = oa.reply.selected?.row;
    // Leaving nothing selected moves on to the top row that has no mark yet.
    if (key in VERDICT_KEYS && row != null) mark({ row, outlier: VERDICT_KEYS[key] }, { selected: null });
  });

  // A note on a row that is marked already is saved on leaving the box.
  document.addEventListener("change", (event) => {
    if (!event.target.closest("#why-marks textarea")) return;
    const pressed = document.querySelector("#why-marks [aria-pressed=true]");
    if (pressed) mark({ row: oa.reply.selected.row, outlier: !pressed.previousSibling });
  });
})();
