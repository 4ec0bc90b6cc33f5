// Every page works without this script. It keeps the rest of a page in step with its results.
const getElement = (id) => document.getElementById(id);
const inputForm = getElement("inputs");

const SLOW_REQUEST_MS = 150;
const DIM_DELAY_MS = 250;
const MAX_RETRY_DELAY_SECONDS = 30;
const COPIED_LABEL_MS = 1500;

// Until the server has answered the latest edit, the results and their link are outdated. They
// are dimmed only after a delay, so that a quick answer causes no flicker and no restyling.
let isPending = false;
let dimTimer;

function setPending(value) {
  if (value === isPending) return;
  isPending = value;
  const { classList } = getElement("results");
  if (isPending) dimTimer = setTimeout(() => classList.add("stale"), DIM_DELAY_MS);
  else {
    clearTimeout(dimTimer);
    classList.remove("stale");
  }
}

// Links

function buildFormParams() {
  return new URLSearchParams(new FormData(inputForm));
}

function getCurrentLink() {
  const link = isPending
    ? `${inputForm.getAttribute("action")}?${buildFormParams()}`
    : getElement("state").dataset.link;
  return location.origin + link;
}

function updateAddressBar() {
  try {
    history.replaceState(null, "", getElement("state").dataset.link + location.hash);
  } catch {
    setTimeout(updateAddressBar, 1000); // Safari throttles replaceState
  }
}

// Pins. Returning to a model and date brings back the price that the link pinned for them.

const pinsByChoice = new Map();
const listPinInputs = () => inputForm.querySelectorAll("[type=hidden][name$=pin]");

function getChoiceKey({ name }) {
  const model = getElement(name.replace(/pin$/, "model"));
  return [name, model.value, getElement("on").value.trim()].join(" ");
}

function rememberPins() {
  for (const pin of listPinInputs()) pinsByChoice.set(getChoiceKey(pin), pin.value);
}

function restorePins() {
  for (const pin of listPinInputs()) pin.value = pinsByChoice.get(getChoiceKey(pin)) ?? "";
}

// Inputs are never swapped, so the form follows the state that comes with the results.

function openAncestors(element) {
  const section = element.parentElement.closest("details");
  if (!section) return;
  section.open = true;
  openAncestors(section);
}

function revealErrors() {
  inputForm.querySelectorAll(".error:not(:empty)").forEach(openAncestors);
}

function updateInput(input, { errors, placeholders, rewritten, unused, values }) {
  const { name } = input;
  const errorSlot = getElement(`${input.id}-error`);
  const error = errors[name] ?? "";
  if (errorSlot && errorSlot.textContent !== error) errorSlot.textContent = error;
  if (input.type === "hidden" || rewritten.includes(name)) input.value = values[name] ?? "";
  if (input.type === "hidden") return;
  // A preset's episodes and judge change the bill. Its other folded inputs matter only to caching.
  if (rewritten.includes(name) && input.value && name.endsWith("calls")) openAncestors(input);
  input.ariaInvalid = error ? "true" : null;
  const placeholder = placeholders[name] ?? "";
  if (input.placeholder !== placeholder) input.placeholder = placeholder;
  input.parentElement.hidden = unused.includes(name);
}

function updateForm() {
  const { title, form } = getElement("state").dataset;
  const state = JSON.parse(form);
  document.title = `${title} · evalcalc`;
  const headline = document.querySelector("[data-headline]")?.dataset.headline ?? title;
  getElement("headline").textContent = headline;
  for (const [name, choices] of Object.entries(state.menus)) {
    const menu = getElement(name);
    if (!menu || menu === document.activeElement) continue;
    const options = choices.map((choice) => {
      const [value, label] = Array.isArray(choice) ? choice : [choice, choice];
      return new Option(label, value, false, value === (state.values[name] ?? ""));
    });
    menu.replaceChildren(...options);
  }
  inputForm.querySelectorAll("[id][name]").forEach((input) => updateInput(input, state));
  revealErrors();
}

// Failures

function describeFailure({ status, responseText }) {
  if (status === 404) return "This run was deleted.";
  const answer = new DOMParser().parseFromString(responseText, "text/html");
  return answer.querySelector("[data-field]")?.textContent ?? "The server did not answer.";
}

let retryTimer;

function reportFailure({ detail: { xhr } }) {
  const retrySeconds = xhr.status === 503 && Number(xhr.getResponseHeader("Retry-After"));
  const reason = retrySeconds ? "The server is busy. Trying again shortly." : describeFailure(xhr);
  if (retrySeconds) {
    const delay = 1000 * Math.min(retrySeconds, MAX_RETRY_DELAY_SECONDS);
    retryTimer = setTimeout(sendInputs, delay);
  }
  getElement("offline-reason").textContent = reason;
  getElement("offline").hidden = false;
  getElement("offline").querySelector("button").hidden = xhr.status === 404;
  getElement("headline").textContent = `Out of date. ${reason}`;
}

function onRequestFailure(element, listener) {
  for (const type of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
    element.addEventListener(type, listener);
  }
}

// Live results

// An edit is sent at once, or after the request in flight. If that one is slow, it is aborted.
let isInFlight = false;
let queuedEditTimer = null;

function sendInputs() {
  htmx.trigger(inputForm, "edited");
}

function handleRequestStart() {
  clearTimeout(retryTimer);
  clearTimeout(queuedEditTimer);
  queuedEditTimer = null;
  isInFlight = true;
}

function handleRequestEnd({ detail: { xhr } }) {
  isInFlight = false;
  if (queuedEditTimer && xhr.status) setTimeout(sendInputs);
}

function handleEdit({ target: { name } }) {
  setPending(true);
  if (name === "on" || name.endsWith("model")) restorePins();
  if (name === "pilot") getElement("pilot_series").value = "";
  if (isInFlight) queuedEditTimer ??= setTimeout(sendInputs, SLOW_REQUEST_MS);
  else sendInputs();
}

function handleResults() {
  updateForm();
  rememberPins();
  // After the paint: Chromium takes as long over a new address as over the results.
  requestAnimationFrame(() => setTimeout(updateAddressBar, 1));
  getElement("offline").hidden = true;
  setPending(false);
  htmx.trigger(document.body, "figures");
}

if (inputForm) {
  // Pin a hand-written address at once. A bare one stays bare, to bookmark the tool itself.
  if (location.search && listPinInputs().length) updateAddressBar();
  rememberPins();
  revealErrors();
  inputForm.addEventListener("input", handleEdit);
  inputForm.addEventListener("htmx:beforeRequest", handleRequestStart);
  inputForm.addEventListener("htmx:afterRequest", handleRequestEnd);
  onRequestFailure(inputForm, reportFailure);

  let openSectionIds = [];
  let focusedId;
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const { target } = detail;
    if (target.id === "results" && queuedEditTimer) detail.shouldSwap = false; // already outdated
    openSectionIds = [...target.querySelectorAll("details[open]")].map(({ id }) => id);
    focusedId = target.contains(document.activeElement) && document.activeElement.id;
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    openSectionIds.forEach((id) => getElement(id)?.setAttribute("open", ""));
    if (focusedId) getElement(focusedId)?.focus({ preventScroll: true });
    if (target.id === "results") handleResults();
  });
}

// Copy buttons

// A badge has no background in plain text, so it goes in parentheses.
function getCellText(cell) {
  const formatNode = (node) => (node.matches?.(".flag, .tag") ? `(${node.textContent})` : node.textContent);
  return [...cell.childNodes].map(formatNode).join("");
}

// A table as Markdown, for "Copy as Markdown". Every character with a meaning there is escaped.
function formatMarkdown(table) {
  const escapeText = (text) => text.trim().replace(/\s+/g, " ").replace(/[\\`*_[\]<>|&~$!#@]|:(?=\S)|(?<=www)\./g, "\\$&");
  const formatRow = (cells) => `| ${cells.join(" | ")} |`;
  const [head, ...body] = [...table.rows].map((row) =>
    [...row.cells]
      .filter((cell) => !("noCopy" in cell.dataset))
      .flatMap((cell) => [escapeText(getCellText(cell)), ...Array(cell.colSpan - 1).fill("")]),
  );
  return [head, head.map((_, index) => (index ? "---:" : "---")), ...body].map(formatRow).join("\n");
}

async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Plain-HTTP hosts have no clipboard API.
    const fillClipboard = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fillClipboard, { once: true });
    if (!document.execCommand("copy")) prompt("Copy this:", text);
  }
}

// `data-copy` is the id of a table or other element, or empty for the page's link.
document.addEventListener("click", async ({ target: button }) => {
  if (button.dataset?.copy === undefined) return;
  const source = button.dataset.copy && getElement(button.dataset.copy);
  if (!source) await copyText(getCurrentLink());
  else await copyText(source.tagName === "TABLE" ? formatMarkdown(source) : source.textContent);
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), COPIED_LABEL_MS);
});
