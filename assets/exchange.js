// Asks the server for the page (ui/update.py and ui/state.py), and shows its progress and messages.
// Input wins over replies: only the answer to the newest request is shown, and never over a control
// that is in use.
(() => {
  const { oa } = window;
  const POLL_MILLISECONDS = 30; // the server itself waits for a running job before it answers
  const TURN_MILLISECONDS = 60;
  const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const webgl = Boolean(document.createElement("canvas").getContext("webgl"));

  let asking = null; // the page on screen, if it is one that the server fills
  let unsent = null; // the rest of a request that is about to go
  let urgent = null;
  let number = 0;
  let timer;
  const cancelled = {}; // by page, the names of jobs that must not start again
  let cancelling = false;
  let notice = null;

  /** What the server needs to know besides the address: zoom, selection, open dialogs. */
  oa.view = {};
  oa.reply = {};

  /** One gesture may call this several times, and makes one request. */
  oa.ask = (more = {}) => {
    clearTimeout(timer);
    if (!asking) return;
    document.body.dataset.busy = true;
    number++;
    if (!unsent) queueMicrotask(() => (urgent ? urgent.then(send) : send()));
    unsent = { ...unsent, ...more };
  };

  /** The server does one thing at a time, so requests wait a moment for this more urgent one. */
  oa.goFirst = (request) => {
    const own = (urgent = Promise.race([request, new Promise((done) => setTimeout(done, TURN_MILLISECONDS))]));
    own.then(() => urgent === own && (urgent = null));
  };

  async function send() {
    const more = unsent;
    unsent = null;
    if (!asking) return;
    const { good = null, sent = {} } = oa.reply;
    const view = { ...oa.view, webgl, dark: oa.isDark() };
    const query = location.search.slice(1);
    const request = { tab, number, query, good, sent, view, cancelled: cancelled[asking], ...more };
    oa.emit("asking", request);
    const answer = await oa.post(`/update/${asking}`, request).then((got) => got.json()).catch(() => null);
    if (request.number !== number) return; // a newer request is on its way
    if (answer?.parts) return show(answer);
    oa.showProgress(null);
    oa.notify(answer?.error ?? "The app has stopped. Start it again to go on.", [{ label: "Try again", action: "retry" }]);
  }

  oa.post = (path, content, options = {}) => {
    const headers = { "Content-Type": "application/json" };
    return fetch(path, { method: "POST", headers, body: JSON.stringify(content), ...options });
  };

  oa.setView = (change) => {
    Object.assign(oa.view, change);
    oa.emit("view", change);
    oa.ask();
  };

  /** The page no longer shows what the server last sent under this name, so it is to be sent again. */
  oa.forget = (name) => {
    for (const key of [name, `${name}:call`]) delete oa.reply.sent?.[key];
  };

  /** The names of the parts that an element lies in. */
  oa.partsAround = (element, parts = Object.keys(oa.reply.sent ?? {})) =>
    parts.filter((part) => document.getElementById(part)?.contains(element));

  /** By part, a script that draws it in place of Dash. */
  oa.painters = {};
  const LATER = ["sorted.figure", "proof.figure"]; // slow to draw, so the text is painted first
  let later = {};

  function setParts(parts) {
    window.ReactDOM.flushSync(() => {
      for (const [part, content] of parts) {
        const [id, property = "children"] = part.split(".");
        if (part in oa.painters) oa.painters[part](content);
        else oa.setProps(id, { [property]: content });
      }
    });
  }

  function showLater() {
    const parts = Object.entries(later);
    later = {};
    setParts(parts);
  }

  /** A part is named "id.property", or "id" for the children. Those for `LATER` follow after `delay`. */
  oa.showParts = (parts, delay = 0) => {
    for (const part of LATER) if (part in parts) later[part] = parts[part];
    setParts(Object.entries(parts).filter(([part]) => !LATER.includes(part)));
    if (Object.keys(later).length) requestAnimationFrame(() => setTimeout(showLater, delay));
  };

  /** A message that stays until the address changes. `buttons` are {label, action, argument}. */
  oa.notify = (text, buttons = []) => {
    notice = text ? { text, buttons: [...buttons, { label: "Dismiss", action: "dismiss" }] } : null;
    showMessage();
  };

  oa.showProgress = (stage, fraction) => {
    document.body.dataset.progress = Boolean(stage);
    if (!stage || !document.getElementById("stage")) return;
    document.getElementById("stage").textContent = `${stage}…`;
    const bar = document.getElementById("bar");
    if (fraction == null) bar.removeAttribute("value");
    else bar.value = fraction;
  };

  function showMessage() {
    const { error, interrupted, remedies = [] } = oa.reply;
    const buttons = remedies.map(([label, set]) => ({ label, action: "set", argument: set }));
    if (interrupted) buttons.push({ label: "Try again", action: "retry" });
    const message = notice ?? (error && { text: error, buttons });
    const box = document.getElementById("message");
    if (!box || box.dataset.shown === JSON.stringify(message)) return;
    box.dataset.shown = JSON.stringify(message);
    box.replaceChildren(...(message ? [message.text, ...message.buttons.map(toButton)] : []));
  }

  function toButton({ label, action, argument = null }) {
    const button = Object.assign(document.createElement("button"), { className: "button" });
    button.textContent = label;
    Object.assign(button.dataset, { action, argument: JSON.stringify(argument) });
    return button;
  }

  function withdraw() {
    number++;
    if (asking) oa.post("/leave", { tab, number }, { keepalive: true }).catch(() => {});
  }

  oa.callbacks.mounted = (mounted) => {
    if (!mounted) return;
    const { page, asks } = mounted;
    if ((asking = asks && page)) cancelled[asking] ??= [];
    document.body.dataset.page = page;
    document.body.dataset.busy = asks;
    oa.emit("mounted", page);
    oa.ask();
  };

  function show({ parts, ...reply }) {
    oa.reply = reply;
    for (const part of oa.partsAround(oa.controlInUse(), Object.keys(parts))) {
      delete parts[part];
      oa.forget(part);
      oa.heldBack = true;
    }
    oa.showParts(parts, reply.firstRows ? TURN_MILLISECONDS : 0); // the grid draws over the next frames
    document.body.dataset.stale = reply.stale && !reply.learning && Boolean(reply.progress);
    Object.assign(document.body.dataset, { busy: reply.again, model: reply.model });
    if (!oa.uploading) oa.showProgress(...(reply.progress ?? []));
    if (reply.download) {
      const href = oa.withToken(reply.download);
      Object.assign(document.createElement("a"), { href, download: "" }).click();
    }
    if (oa.view.export && (reply.download || !reply.again)) {
      oa.view.export = null;
      if (reply.error && !reply.download) oa.notify(reply.error);
    }
    // A step may have given way to the next one just as Cancel was pressed.
    cancelling &&= reply.running.length > 0;
    if (cancelling) cancelled[asking] = [...cancelled[asking], ...reply.running];
    // What the page no longer asks for may be asked for anew.
    else if (!reply.again) cancelled[asking] = reply.cancelled;
    showMessage();
    if (reply.again) timer = setTimeout(oa.ask, POLL_MILLISECONDS, { polling: true });
    oa.emit("reply", reply);
    if (reply.address !== null) takeAddress(reply);
  }

  /** The server has shown another address than it was asked for. */
  function takeAddress({ address, interrupted, error }) {
    const asked = location.search;
    oa.go(location.pathname, new URLSearchParams(address), true);
    if (interrupted) oa.notify(error, [{ label: "Try again", action: "resume", argument: asked }]);
  }

  oa.callbacks.exportToggled = (exportOpen) => {
    oa.view.exportOpen = exportOpen;
    if (exportOpen) oa.ask();
  };

  oa.on("address", () => {
    [cancelling, notice] = [false, null];
    oa.ask();
  });

  oa.on("leaving", () => {
    withdraw();
    clearTimeout(timer);
    [asking, cancelling, notice, oa.view, oa.reply, later] = [null, false, null, {}, {}, {}];
    Object.assign(document.body.dataset, { busy: true, stale: false, progress: false });
  });

  addEventListener("pagehide", withdraw);

  Object.assign(oa.actions, {
    set: (change) => oa.set(change),
    cancel() {
      if (oa.uploading) return oa.uploading.abort();
      [cancelled[asking], cancelling] = [[...cancelled[asking], ...(oa.reply.running ?? [])], true];
      oa.emit("cancelling");
      oa.ask();
    },
    retry() {
      [cancelled[asking], cancelling, notice] = [[], false, null];
      oa.ask({ retry: true });
    },
    resume(query) {
      cancelled[asking] = [];
      oa.go(location.pathname, new URLSearchParams(query));
    },
    dismiss: () => oa.notify(null),
    showExport: () => oa.setProps("export-dialog", { opened: true }),
    export(request) {
      oa.setProps("export-dialog", { opened: false });
      oa.notify(null);
      oa.setView({ export: { ...request, id: `${tab}-${number}` } });
    },
  });
})();
