// Light or dark: the system's choice until the user makes their own.
(() => {
  const { oa } = window;
  const KEY = "outlier-app-theme";
  const system = matchMedia("(prefers-color-scheme: dark)");

  let choices = {};
  try {
    choices = localStorage;
  } catch {
    // A notebook's frame may be denied storage. The choice then lasts as long as the page.
  }

  oa.isDark = () => (choices[KEY] ?? (system.matches ? "dark" : "light")) === "dark";
  const scheme = () => (oa.isDark() ? "dark" : "light");

  function apply() {
    oa.setProps("theme", { forceColorScheme: scheme() });
    document.documentElement.dataset.theme = scheme();
    oa.ask();
  }

  oa.actions.toggleTheme = () => {
    choices[KEY] = oa.isDark() ? "light" : "dark";
    apply();
  };

  document.documentElement.dataset.theme = scheme();
  system.addEventListener("change", apply);
  oa.on("started", apply);
})();
