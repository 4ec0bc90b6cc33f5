// The calculator's own behaviour. It uses the functions of page.js.

// An untouched c or k follows n down, and back up to the value that it had.
const untouchedValues = new Map(["c", "k"].map((name) => [name, getElement(name).value]));
const initialPassRate = Math.min(1, getElement("c").value / getElement("n").value) || 0;

function followSampleCount({ target: { name, value } }) {
  untouchedValues.delete(name);
  if (name !== "n" || !/^\s*[1-9]\d*\s*$/.test(value)) return;
  const n = Number(value);
  const lowered = { c: Math.ceil(initialPassRate * n), k: n }; // c = n would be a perfect item
  for (const [untouchedName, initial] of untouchedValues) {
    getElement(untouchedName).value = Number(initial) > n ? lowered[untouchedName] : initial;
  }
}

// In the capture phase, so that page.js sends the inputs afterwards.
inputForm.addEventListener("input", followSampleCount, { capture: true });

// The table of models has a request of its own, which can lag or fail.
const modelTable = getElement("models");
const PRICE_PARAMS = /^(on|pin|judge_pin|(input|output|cache_read|cache_write)_rate)$/;

inputForm.addEventListener("input", () => modelTable.classList.add("stale"));
modelTable.addEventListener("htmx:afterSwap", () => {
  modelTable.classList.toggle("stale", isPending);
  getElement("models-offline").hidden = true;
});
onRequestFailure(modelTable, () => (getElement("models-offline").hidden = false));
getElement("models-retry").addEventListener("click", () => htmx.trigger(document.body, "figures"));

// A row's link takes the inputs as they are now, however old the table is.
modelTable.addEventListener("click", ({ target: link }) => {
  if (!link.dataset.model) return;
  const params = new URLSearchParams([...buildFormParams()].filter(([name]) => !PRICE_PARAMS.test(name)));
  params.set("model", link.dataset.model);
  link.search = params;
});
