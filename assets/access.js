// A notebook's frame may be denied cookies, so there each request carries the address's token.
(() => {
  const oa = (window.oa = { actions: {}, callbacks: {} });
  const token = window !== top && new URLSearchParams(location.search).get("token");

  oa.withToken = (address) => {
    const url = new URL(address, location.href);
    if (token && url.origin === location.origin) url.searchParams.set("token", token);
    return url.href;
  };

  // Dash has no setting for what it adds to its own requests.
  const plainFetch = window.fetch;
  if (token) window.fetch = (to, ...more) => plainFetch(to.url ? to : oa.withToken(to), ...more);
})();
