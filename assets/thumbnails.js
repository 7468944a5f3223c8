// Fills every <img data-picture="NUMBER"> with that picture of the album (ui/components/album.py).
// The lists and the map hold only the images that are in view, so only those are asked for.
(() => {
  const { oa } = window;
  const AT_ONCE = 12; // pictures in a request
  const MOST_REQUESTS = 3;
  const MOST_CHARACTERS = 60e6; // of all the images that are kept
  const ROW_HEIGHT = 52;
  const drawing = (shapes) =>
    `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64">${shapes}</svg>`)}`;
  const WAITING = drawing("");
  const NO_PICTURE = drawing(
    '<path d="M22 24h20v16H22zM22 36l6-5 8 9M19 44l26-24" fill="none" stroke="#8894a4" stroke-width="1.2" stroke-linejoin="round"/>',
  );

  const kept = new Map(); // by `keyOf`, the least recently used first
  const asked = new Set();
  const showing = new WeakMap(); // for each image, the key of what it has and of whose it is
  let [characters, requests, paused, album] = [0, 0, false, null];

  /** The user's choices, which last as long as the page. */
  oa.pictureSwitches = { heat: true, tiles: true };

  const keyOf = (number, { large, heat }) => `${album} ${number} ${large} ${heat}`;
  const formOf = ({ dataset }) => ({ large: dataset.form === "large", heat: dataset.form !== "plain" && oa.pictureSwitches.heat });

  function keep(key, address) {
    characters += address.length - (kept.get(key)?.length ?? 0);
    kept.delete(key);
    kept.set(key, address);
    for (const [oldest, { length }] of kept) {
      if (characters <= MOST_CHARACTERS) break;
      kept.delete(oldest);
      characters -= length;
    }
  }

  function fill() {
    const lacking = [];
    for (const image of album ? document.querySelectorAll("img[data-picture]") : []) {
      const number = Number(image.dataset.picture);
      const [key, subject, before] = [keyOf(number, formOf(image)), `${album} ${number}`, showing.get(image)];
      if (before?.key === key) continue;
      if (kept.has(key)) {
        keep(key, (image.src = kept.get(key)));
        showing.set(image, { key, subject });
        continue;
      }
      // The same picture in another form may stay meanwhile, but never another picture.
      if (before?.subject !== subject) image.src = kept.get(keyOf(number, { ...formOf(image), large: false })) ?? WAITING;
      showing.set(image, { subject });
      if (!asked.has(key)) lacking.push(image);
    }
    if (paused || requests >= MOST_REQUESTS) return;
    const visible = lacking.filter((image) => image.checkVisibility());
    const first = visible.find((image) => formOf(image).large) ?? visible[0];
    const alike = visible.filter(({ dataset }) => dataset.form === first.dataset.form);
    if (first) request([...new Set(alike.map(({ dataset }) => Number(dataset.picture)))].slice(0, AT_ONCE), formOf(first));
  }

  async function request(pictures, form) {
    const keys = pictures.map((number) => keyOf(number, form));
    keys.forEach((key) => asked.add(key));
    requests++;
    const sent = oa.post("/thumbnails", { album, pictures, ...form });
    fill();
    const { thumbnails, expired, error } = await sent.then((got) => got.json()).catch(() => ({}));
    requests--;
    keys.forEach((key) => asked.delete(key));
    thumbnails?.forEach((address, at) => keep(keys[at], address ?? NO_PICTURE));
    paused ||= !thumbnails; // until the next reply, which also brings back an album that has expired
    if (expired) oa.ask();
    if (error) oa.notify(error);
    fill();
  }

  oa.pictureHeight = () => (oa.reply.album ? ROW_HEIGHT : 0);

  let plainHeight = null; // of the grid's rows, before they grew for the pictures
  function fitGrid() {
    const grid = oa.grid();
    const height = grid?.getGridOption("rowHeight");
    const fitting = album ? Math.max(height, ROW_HEIGHT) : (plainHeight ?? height);
    if (!height || fitting === height) return;
    plainHeight = album ? height : null;
    grid.setGridOption("rowHeight", fitting);
    grid.purgeInfiniteCache(); // rows that are still on their way would keep the old height
  }

  function showSwitches() {
    for (const [name, on] of Object.entries(oa.pictureSwitches)) {
      document.getElementById(`switch-${name}`)?.setAttribute("aria-checked", on);
    }
  }

  const changes = new MutationObserver(fill);
  oa.on("reply", (reply) => {
    [album, paused] = [reply.album?.key ?? null, false];
    if (album) changes.observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-picture"] });
    else changes.disconnect();
    showSwitches();
    fitGrid();
    fill();
  });
  oa.on("grid", () => queueMicrotask(fitGrid));
  oa.on("leaving", () => ([album, plainHeight] = [null, null]));

  oa.actions.switchPictures = (name) => {
    oa.pictureSwitches[name] = !oa.pictureSwitches[name];
    showSwitches();
    oa.ask();
    fill();
  };

  (window.dashAgGridComponentFunctions ??= {}).Picture = ({ data, value }) =>
    data ? window.React.createElement("img", { className: "in-grid", alt: value ?? "", "data-picture": data.id }) : null;
})();
