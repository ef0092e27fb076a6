// What the page shows is kept in its address, so that a link, a reload and Back
// show the same. It holds names, not numbers, and so also fits a later profile.

/** Each value is text. */
let view = {};
let drawView;

const addressOf = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== "").sort())}`;
const parseAddress = (address) => Object.fromEntries(new URLSearchParams(address.slice(1)));

/** Changes the view. Back skips a change that is no step. The rest of `how` is for drawView. */
function go(changes, how = {}) {
  const address = addressOf({ ...view, ...changes });
  if (address !== addressOf(view)) location[how.isStep === false ? "replace" : "assign"](address);
  view = parseAddress(address);
  drawView(how);
}

/** Whether the text has each word of the filter. */
const passesFilter = (text) =>
  (view.filter ?? "").toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

function followAddress(defaults, draw) {
  const read = () => {
    const values = { ...defaults, ...parseAddress(location.hash) };
    if (byId("search").value !== (values.filter ?? "")) byId("search").value = values.filter ?? "";
    return values;
  };
  [view, drawView] = [read(), draw];
  byId("search").oninput = ({ target }) => go({ filter: target.value }, { isStep: false });
  addEventListener("hashchange", () => {
    if (location.hash === addressOf(view)) return;
    view = read();
    draw({});
  });
  // After a reload or Back, the browser restores the scroll position itself.
  draw({ isAfar: location.hash.length > 1 && performance.getEntriesByType("navigation")[0]?.type === "navigate" });
}
