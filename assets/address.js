// The address holds the settings. Everything that changes one goes through oa.set.
(() => {
  const { oa } = window;
  (window.dash_clientside ??= {}).oa = oa.callbacks;

  let outdates; // for a name, those that no longer make sense once it changes
  let sharedByPages;

  /** The lists come from the settings' declarations (NAMES in ui/address.py). */
  function learnNames({ shared, reading, columns }) {
    const newFile = ["new", ...reading.map((name) => `new_${name}`)];
    const plot = ["tab", "view", "x", "y", "z", "colour", "ranking"];
    outdates = {
      dataset: ["sample", "drawing", ...reading, ...columns, ...plot, ...newFile],
      sample: ["drawing"],
      sheet: ["header_row", "drawing", ...columns],
      separator: columns,
      header_row: columns,
      new: newFile,
    };
    sharedByPages = ["dataset", "sample", "drawing", ...reading, ...shared];
  }

  let last = new URLSearchParams(location.search);
  let lastPath = location.pathname;

  oa.address = () => new URLSearchParams(location.search);
  oa.ROWS_CHANGE_WITH = ["dataset", "sample", "drawing", "new", "sheet", "header_row"];
  oa.setProps = (id, props) => window.dash_clientside.set_props(id, props);
  oa.on = (name, listener) => document.addEventListener(`oa:${name}`, (e) => listener(e.detail));
  oa.emit = (name, detail) => document.dispatchEvent(new CustomEvent(`oa:${name}`, { detail }));

  /** `change` maps names to a value, a list of values, or null to remove the name. */
  oa.set = (change, { replace = false } = {}) => {
    oa.emit("rewriting", change); // a page may keep some settings in a notation of its own
    const address = oa.address();
    for (const name of Object.keys(change)) {
      const outdated = [...(outdates[name] ?? [])];
      oa.emit("changing", { name, outdated });
      outdated.forEach((other) => address.delete(other));
    }
    for (const [name, value] of Object.entries(change)) {
      if (value !== null && !Array.isArray(value)) address.set(name, value);
      else {
        address.delete(name);
        value?.forEach((item) => address.append(name, item));
      }
    }
    oa.go(location.pathname, address, replace);
  };

  oa.go = (path, address, replace = false) => {
    const query = String(address).replace(/%(2C|3A|3D)/g, decodeURIComponent);
    history[replace ? "replaceState" : "pushState"](null, "", query ? `${path}?${query}` : path);
    arrive();
  };

  function arrive() {
    const now = oa.address();
    const names = new Set([...last.keys(), ...now.keys()]);
    const changed = [...names].filter((name) => `${last.getAll(name)}` !== `${now.getAll(name)}`);
    last = now;
    if (location.pathname === lastPath) oa.emit("address", changed);
    else showPage();
  }

  function showPage() {
    lastPath = location.pathname;
    for (const link of document.querySelectorAll("header nav a")) {
      link.setAttribute("aria-current", link.pathname === lastPath ? "page" : "false");
    }
    oa.emit("leaving");
    scrollTo(0, 0);
    oa.setProps("path", { data: lastPath });
  }

  oa.callbacks.started = (names) => {
    learnNames(names);
    last.delete("token"); // a cookie holds it now, and a copied link should not
    if (oa.address().has("token")) history.replaceState(null, "", `${location.pathname}?${last}`);
    oa.emit("started");
    showPage();
  };

  addEventListener("popstate", () => {
    oa.emit("returning");
    arrive();
  });

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([download])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const address = new URLSearchParams(link.search);
    if (link.closest("nav")) {
      if (link.pathname === location.pathname) return;
      for (const [name, value] of oa.address()) {
        if (sharedByPages.includes(name)) address.append(name, value);
      }
    }
    oa.go(link.pathname, address);
  });
})();
