// Streams a chosen or dropped file or folder to the server, and opens it. The server first tries it beside
// what is on screen, so a file that is of no use changes nothing.
(() => {
  const { oa } = window;
  const REMARK_MILLISECONDS = 6000;
  const newChooser = (more) => Object.assign(document.createElement("input"), { type: "file", hidden: true }, more);
  const chooser = newChooser({ ariaLabel: "File to open" });
  const folderChooser = newChooser({ ariaLabel: "Folder to open", webkitdirectory: true });
  let setting = "dataset";
  let trial = null; // the `change` of the address that is being tried, and what to do `otherwise`
  let name; // of the last file
  let remark; // on the last folder, for when it is open
  let waitingModel = null; // one that fits no data yet, and so is for the next file

  /** `sources` are files, and entries of dropped folders. Of several tables, the first is opened. */
  async function open(sources) {
    const [first] = sources;
    if (!sources.some((each) => each.isDirectory || each.webkitRelativePath || oa.isPicture(each.name))) {
      return upload(first);
    }
    oa.uploading?.abort();
    const { signal } = (oa.uploading = new AbortController());
    oa.notify(null);
    oa.showProgress("Listing the pictures");
    const packed = await oa.packFolder(sources, signal).catch((error) => ({ error }));
    if (oa.uploading?.signal !== signal) return; // another file has taken its place
    oa.uploading = null;
    oa.showProgress(null);
    if (packed.file && !signal.aborted) return upload(packed.file, packed);
    setting = "dataset";
    if (!signal.aborted) oa.notify(packed.error.message);
  }

  function upload(file, folder = null) {
    [name, remark] = [file.name, folder?.remark];
    const target = setting;
    setting = "dataset";
    if (document.body.dataset.page === "learn") oa.go("/", oa.address());
    const { limit } = JSON.parse(document.getElementById("open").dataset.argument);
    if (file.size > limit) {
      const ending = folder ? "for a dropped folder. Open it from disk, with: outlier-app FOLDER" : "a file.";
      return oa.notify(`${file.name} is over the limit of ${Math.round(limit / 2 ** 30)} GB ${ending}`);
    }
    oa.uploading?.abort();
    oa.notify(null);
    const request = (oa.uploading = new XMLHttpRequest());
    const progress = (fraction) => oa.showProgress(`Copying ${file.name}`, fraction);
    request.open("PUT", oa.withToken(`/upload?${new URLSearchParams({ name, ...(folder && { folder: 1 }) })}`));
    request.responseType = "json";
    request.upload.onprogress = (event) => progress(event.loaded / event.total);
    request.onerror = () => oa.notify(`${file.name} could not be sent to the app.`);
    request.onload = () => {
      const { key, model, error = `${file.name} was refused.` } = request.response ?? {};
      if (!key) oa.notify(error);
      else if (model) openModel(key, model);
      else if (target === "new") tryChange({ new: key });
      else openData(key);
    };
    request.onloadend = () => {
      oa.uploading = null;
      oa.showProgress(null);
    };
    progress(0);
    request.send(file);
  }

  function mention(text) {
    oa.notify(text);
    setTimeout(() => document.getElementById("message")?.textContent.startsWith(text) && oa.notify(null), REMARK_MILLISECONDS);
  }

  function tryChange(change, otherwise = refuse) {
    trial = { change, otherwise };
    oa.notify(null);
    oa.ask();
  }

  /** A model scores the data on screen, if that has its columns. */
  function openModel(key, about) {
    const data = oa.reply.dataset ?? "";
    if (document.body.dataset.page !== "explore") oa.go("/", oa.address());
    tryChange({ dataset: `${data}@${key}` }, () => {
      waitingModel = key;
      oa.notify(about, [{ label: "Choose a file to score", action: "openFile", argument: {} }]);
    });
  }

  function openData(key) {
    const shownModel = document.body.dataset.page === "explore" && oa.address().get("dataset")?.split("@")[1];
    const alone = { label: "Open it without the model", action: "tryChange", argument: { dataset: key } };
    if (waitingModel) tryChange({ dataset: `${key}@${waitingModel}` }, (...why) => refuse(...why, alone));
    else if (!shownModel) tryChange({ dataset: key });
    else {
      const otherwise = (change, why) => (why.remedies.length ? refuse(change, why) : tryChange({ dataset: key }));
      tryChange({ dataset: `${key}@${shownModel}` }, otherwise);
    }
  }

  function refuse(change, { error, remedies }, ...more) {
    const buttons = remedies.map(([label, set]) => ({ label, action: "tryChange", argument: { ...change, ...set } }));
    const adjust = { label: "Adjust how it is read", action: "adjustReading", argument: change };
    const adjustable = change.dataset && !more.length && document.body.dataset.page === "explore";
    oa.notify(error.includes(name) ? error : `${name}: ${error}`, [...buttons, ...more, ...(adjustable ? [adjust] : [])]);
  }

  oa.on("asking", (request) => (request.trial = trial && String(oa.addressAfter(trial.change))));
  oa.on("cancelling", () => {
    if (trial) oa.notify(`Cancelled: ${name}.`, [{ label: "Try again", action: "tryChange", argument: trial.change }]);
    trial = null;
  });
  oa.on("address", (changed) => changed.includes("dataset") && (trial = waitingModel = null));

  oa.on("reply", ({ trial: outcome }) => {
    if (!trial || !outcome) return;
    const { change, otherwise } = trial;
    trial = null;
    // After the other listeners, which have yet to see this reply.
    queueMicrotask(() => {
      if (outcome.error) return otherwise(change, outcome);
      oa.go(location.pathname, new URLSearchParams(outcome.address));
      if (remark) mention(remark);
      remark = null;
    });
  });

  function choose(input, request) {
    setting = request.setting ?? "dataset";
    if (request.setting) oa.setProps("export-dialog", { opened: false });
    input.click();
  }

  Object.assign(oa.actions, {
    openFile: (request) => choose(chooser, request),
    openFolder: (request) => choose(folderChooser, request),
    tryChange: (change) => tryChange(change),
    adjustReading(change) {
      oa.set(change);
      oa.actions.showColumns();
    },
  });

  for (const input of [chooser, folderChooser]) {
    oa.on("started", () => document.body.append(input));
    input.addEventListener("cancel", () => (setting = "dataset"));
    input.addEventListener("change", () => {
      if (input.files.length) open([...input.files]);
      input.value = "";
    });
  }

  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.dataset.dropping = true;
  });
  document.addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) document.body.dataset.dropping = false;
  });
  document.addEventListener("drop", (event) => {
    document.body.dataset.dropping = false;
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    open(items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? item.webkitGetAsEntry() : item.getAsFile())));
  });
})();
