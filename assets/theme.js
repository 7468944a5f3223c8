// Light or dark: the system's choice until the user makes their own.
(() => {
  const { oa } = window;
  const KEY = "outlier-app-theme";
  const system = matchMedia("(prefers-color-scheme: dark)");

  oa.isDark = () => (localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light")) === "dark";
  const scheme = () => (oa.isDark() ? "dark" : "light");

  function apply() {
    oa.setProps("theme", { forceColorScheme: scheme() });
    document.documentElement.dataset.theme = scheme();
    oa.ask();
  }

  oa.actions.toggleTheme = () => {
    localStorage.setItem(KEY, oa.isDark() ? "light" : "dark");
    apply();
  };

  document.documentElement.dataset.theme = scheme();
  system.addEventListener("change", apply);
  oa.on("started", apply);
})();
