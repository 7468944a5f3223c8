// Streams a chosen or dropped file to the server, and opens it.
(() => {
  const { oa } = window;
  const chooser = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  chooser.setAttribute("aria-label", "File to open");
  let setting = "dataset";
  let opening = null; // the address to go back to if the file turns out to be of no use

  function upload(file) {
    const target = setting;
    setting = "dataset";
    if (document.body.dataset.page === "learn") oa.go("/", oa.address());
    const { limit } = JSON.parse(document.getElementById("open").dataset.argument);
    if (file.size > limit) {
      return oa.notify(`${file.name} is over the limit of ${Math.round(limit / 2 ** 30)} GB a file.`);
    }
    oa.uploading?.abort();
    oa.notify(null);
    const request = (oa.uploading = new XMLHttpRequest());
    const progress = (fraction) => oa.showProgress(`Copying ${file.name}`, fraction);
    request.open("PUT", oa.withToken(`/upload?${new URLSearchParams({ name: file.name })}`));
    request.responseType = "json";
    request.upload.onprogress = (event) => progress(event.loaded / event.total);
    request.onerror = () => oa.notify(`${file.name} could not be sent to the app.`);
    request.onload = () => {
      const { key, error = `${file.name} was refused.` } = request.response ?? {};
      if (!key) return oa.notify(error);
      const before = oa.address();
      oa.set({ [target]: key });
      opening = { before, target, key };
    };
    request.onloadend = () => {
      oa.uploading = null;
      oa.showProgress(null);
    };
    progress(0);
    request.send(file);
  }

  oa.on("address", () => (opening = null));

  oa.on("reply", (reply) => {
    if (!opening || (reply.stale && !reply.error)) return;
    const { before, target, key } = opening;
    opening = null;
    if (!reply.stale || reply.remedies.length || reply.interrupted) return;
    oa.go(location.pathname, before, true);
    const adjust = { label: "Adjust how it is read", action: "adjustReading", argument: key };
    const adjustable = target === "dataset" && document.body.dataset.page === "explore";
    oa.notify(reply.error, adjustable ? [adjust] : []);
  });

  Object.assign(oa.actions, {
    openFile(request) {
      setting = request.setting ?? "dataset";
      if (request.setting) oa.setProps("export-dialog", { opened: false });
      chooser.click();
    },
    adjustReading(key) {
      oa.set({ dataset: key });
      oa.actions.showColumns();
    },
  });

  oa.on("started", () => document.body.append(chooser));
  chooser.addEventListener("cancel", () => (setting = "dataset"));
  chooser.addEventListener("change", () => {
    if (chooser.files.length) upload(chooser.files[0]);
    chooser.value = "";
  });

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
    upload(event.dataTransfer.files[0]);
  });
})();
