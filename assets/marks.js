// Verdicts, notes and all other decisions (ui/explore/deciding.py). A change shows at once in the
// browser's own copy of the marks, and is sent in its turn. The server's copy is taken only when none is waiting.
(() => {
  const { oa } = window;
  const TYPING_PAUSE_MILLISECONDS = 1500;
  const waiting = []; // the first is being sent
  let verdicts = new Map();
  let notes = new Map();
  let draft = null; // the note that is being typed, with its table and row
  let timer;

  const noteBox = () => document.querySelector("#why-marks textarea");
  const table = () => ({ table: oa.reply.table, query: oa.reply.query });

  function send(change) {
    if (change.do !== "note") saveDraft();
    if (waiting.push({ ...table(), ...change }) === 1) oa.goFirst(sendWaiting());
    document.body.dataset.busy = true;
    oa.emit("marked", change);
  }

  async function sendWaiting() {
    let view;
    while (waiting.length) {
      const [[change], chosen] = [waiting, oa.view.selected];
      view = {};
      try {
        const { error, row } = await (await oa.post("/marks", change, { keepalive: true })).json();
        if (error) throw new Error(error);
        // The row that an undo changed comes back into view, unless the user has gone on.
        const stayed = chosen === oa.view.selected && document.activeElement !== noteBox();
        if (row != null && stayed && change.table === oa.reply.table) view.selected = row;
      } catch (error) {
        oa.notify(`The ${{ note: "note", set: "mark" }[change.do] ?? "change"} was not saved. ${error.message}`);
        oa.emit("refused", change);
        if (change.do === "note" && change.row === oa.currentRow()) draft ??= change;
      }
      waiting.shift();
    }
    oa.forget("marks");
    oa.setView({ ...view, marked: true });
  }

  function saveDraft() {
    clearTimeout(timer);
    if (!draft) return;
    const change = draft;
    draft = null;
    notes.set(change.row, change.note);
    send(change);
  }

  function show() {
    const [row, box] = [oa.currentRow(), noteBox()];
    if (draft && draft.row !== row) saveDraft();
    if (!box) return;
    box.parentElement.hidden = !oa.reply.table;
    const note = notes.get(row) ?? "";
    if (!draft && box.value !== note) box.value = note;
    for (const button of box.parentElement.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", verdicts.get(row) === JSON.parse(button.dataset.argument));
    }
  }

  oa.marks = {
    /** True for a real outlier, false for a fine row, or null. */
    verdict: (row) => verdicts.get(row) ?? null,
    saving: () => waiting.length > 0,
    judge(row, outlier) {
      verdicts.set(row, outlier);
      send({ do: "set", row, outlier });
      show();
    },
    /** To correct a row is to confirm that it was wrong. */
    correct(change) {
      if (change.do !== "revert" && !change.rows) verdicts.set(change.row, true);
      send(change);
      show();
    },
    writeNote() {
      noteBox().focus();
      noteBox().setSelectionRange(noteBox().value.length, noteBox().value.length);
    },
  };

  Object.assign(oa.actions, {
    mark({ row, outlier }) {
      oa.setView({ selected: row });
      oa.marks.judge(row, oa.marks.verdict(row) === outlier ? null : outlier);
    },
    judgeRow: (outlier) => oa.withCurrentRow((row) => oa.actions.mark({ row, outlier })),
    changeMarks: send,
  });

  oa.on("view", show);
  oa.on("mounted", show);
  oa.on("rewriting", saveDraft);
  oa.on("leaving", saveDraft);
  oa.on("reply", ({ marks }) => {
    if (waiting.length) document.body.dataset.busy = true;
    else if (marks) {
      verdicts = new Map([...marks.outliers.map((row) => [row, true]), ...marks.fine.map((row) => [row, false])]);
      notes = new Map(Object.entries(marks.notes).map(([row, note]) => [Number(row), note]));
      oa.emit("marks");
    }
    show();
  });

  // Starting on a note chooses its row, or a new ranking could put another in its place.
  document.addEventListener("focusin", ({ target }) => {
    if (target === noteBox() && oa.view.selected == null) oa.setView({ selected: oa.currentRow() });
  });
  document.addEventListener("input", ({ target }) => {
    if (target !== noteBox()) return;
    draft = { ...table(), do: "note", row: oa.currentRow(), note: target.value };
    clearTimeout(timer);
    timer = setTimeout(saveDraft, TYPING_PAUSE_MILLISECONDS);
  });
  document.addEventListener("focusout", ({ target }) => target === noteBox() && saveDraft());
  document.addEventListener("keydown", (event) => {
    if (event.target !== noteBox() || event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    event.target.blur();
  });

  // A tab that is closing cannot wait for each answer.
  addEventListener("pagehide", () => {
    saveDraft();
    for (const change of waiting.splice(1)) oa.post("/marks", change, { keepalive: true }).catch(() => {});
  });
})();
