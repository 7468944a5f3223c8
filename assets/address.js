// The address holds the settings. Everything that changes one goes through oa.set.
(() => {
  const { oa } = window;
  (window.dash_clientside ??= {}).oa = oa.callbacks;

  let outdates; // for a name, those that no longer make sense once it changes
  let sharedByPages;

  /** The lists come from the settings' declarations (NAMES in ui/address.py). */
  function learnNames({ shared, reading, columns, display }) {
    const newFile = ["new", ...reading.map((name) => `new_${name}`)];
    outdates = {
      dataset: ["sample", "drawing", "lesson", ...reading, ...columns, ...display, ...newFile],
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
  let mounted = false;
  const unanswered = new Map(); // what was set since the last reply
  const left = new Map(); // by path: each page's address, view and place, as the user left it

  oa.address = () => new URLSearchParams(location.search);
  oa.ROWS_CHANGE_WITH = ["dataset", "sample", "drawing", "new", "sheet", "header_row"];
  oa.setProps = (id, props) => window.dash_clientside.set_props(id, props);
  oa.on = (name, listener) => document.addEventListener(`oa:${name}`, (e) => listener(e.detail));
  oa.emit = (name, detail) => document.dispatchEvent(new CustomEvent(`oa:${name}`, { detail }));

  /** A setting's value: as it was `drawn` in a control, unless the user has changed it since. */
  oa.latest = (name, drawn) => (unanswered.has(name) ? unanswered.get(name) : drawn);
  oa.on("reply", () => unanswered.clear());

  /** `change` maps names to a value, a list of values, or null to remove the name. */
  oa.set = (change, { replace = false } = {}) => {
    Object.entries(change).forEach((entry) => unanswered.set(...entry));
    oa.go(location.pathname, oa.addressAfter(change), replace);
  };

  oa.addressAfter = ({ ...change }) => {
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
    return address;
  };

  /** Changes the address, and tells nobody. */
  oa.writeAddress = (path, address, replace) => {
    const query = String(address).replace(/%(2C|3A|3D|40)/g, decodeURIComponent);
    const url = query ? `${path}?${query}` : path;
    if (replace) history.replaceState(history.state, "", url);
    else history.pushState(null, "", url);
  };

  oa.go = (path, address, replace = false) => {
    oa.writeAddress(path, address, replace);
    arrive();
  };

  function differences(before, after) {
    const names = new Set([...before.keys(), ...after.keys()]);
    return [...names].filter((name) => JSON.stringify(before.getAll(name)) !== JSON.stringify(after.getAll(name)));
  }

  function arrive() {
    const before = last;
    last = oa.address();
    oa.emit("arrived", before);
    if (location.pathname === lastPath) return oa.emit("address", differences(before, last));
    if (mounted) left.set(lastPath, { address: before, view: oa.view, scroll: scrollY });
    showPage();
  }

  function showPage() {
    [lastPath, mounted] = [location.pathname, false];
    for (const link of document.querySelectorAll("header nav a")) {
      link.setAttribute("aria-current", link.pathname === lastPath ? "page" : "false");
    }
    oa.emit("leaving");
    scrollTo(0, 0);
    oa.setProps("path", { data: lastPath });
  }

  oa.on("mounted", () => {
    mounted = true;
    if (!left.has(lastPath)) return;
    const { address, view, scroll } = left.get(lastPath);
    const changed = differences(address, last);
    if (changed.includes("lesson")) return; // a lesson starts afresh
    const closed = { export: null, exportOpen: false, columnsOpen: false, columnSearch: "" };
    Object.assign(oa.view, view, closed);
    oa.emit("address", changed);
    requestAnimationFrame(() => scrollTo({ top: scroll, behavior: "instant" }));
  });

  /** Another page's address: its own settings as they were left, and the shared ones of today. */
  function addressOfPage(path) {
    const own = left.get(path)?.address ?? new URLSearchParams();
    const outdated = own.get("dataset") === last.get("dataset") ? [] : outdates.dataset;
    return new URLSearchParams([
      ...[...last].filter(([name]) => sharedByPages.includes(name)),
      ...[...own].filter(([name]) => !sharedByPages.includes(name) && !outdated.includes(name)),
    ]);
  }

  oa.callbacks.started = (names) => {
    learnNames((oa.names = names));
    last.delete("token"); // a cookie holds it now, and a copied link should not
    if (oa.address().has("token")) oa.writeAddress(location.pathname, last, true);
    oa.emit("started");
    showPage();
  };

  addEventListener("popstate", () => {
    unanswered.clear();
    oa.emit("returning");
    arrive();
  });

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([download])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!link.closest("nav")) oa.go(link.pathname, new URLSearchParams(link.search));
    else if (link.pathname !== location.pathname) oa.go(link.pathname, addressOfPage(link.pathname));
  });
})();
