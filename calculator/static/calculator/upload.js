// Upload forms and run pickers. Both work without this script.

const MAX_LISTED_FILE_COUNT = 8;

const choiceForm = document.getElementById("choose");
const search = document.querySelector(".run-search");

// Run pickers

const getLinkInput = (name) => document.getElementById(`${name}_link`);

function isChosen(name) {
  return getLinkInput(name).value.trim() || new FormData(choiceForm).get(name);
}

// The other side may have changed during the upload, so the choices are read only afterwards.
function chooseUploadedRun(name, path) {
  const input = getLinkInput(name);
  const link = location.origin + path;
  input.value = name === "runs" ? `${input.value}\n${link}`.trim() : link;
  document.getElementById(`${name}-error`).textContent = "";
  const uploadForms = [...document.querySelectorAll("form.upload")];
  const isReady = (form) => isChosen(form.dataset.into) && !form.elements.file.files.length;
  if (uploadForms.every(isReady)) choiceForm.requestSubmit(choiceForm.elements.go);
  else refreshRunList();
}

function refreshRunList() {
  const options = { source: choiceForm, target: "#run-list", select: "#run-list", swap: "outerHTML" };
  htmx.ajax("GET", choiceForm.getAttribute("action"), options);
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "choose-all") {
    for (const box of document.querySelectorAll("[type=checkbox][name=runs]")) box.checked = target.checked;
  }
  // A side has a radio button and a link, and the later choice clears the other.
  if (target.type === "radio") getLinkInput(target.name).value = "";
  const side = target.name?.match(/^([ab])_link$/)?.[1];
  if (side) for (const radio of document.getElementsByName(side)) radio.checked = false;
});

search?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && choiceForm) event.preventDefault(); // it would submit the choices
});

// Upload forms

class Uploader {
  files = [];
  isSending = false;
  wasRefused = false;

  constructor(form) {
    this.form = form;
    this.into = form.dataset.into;
    this.input = form.elements.file;
    this.progress = form.querySelector("progress");
    this.pickerSlot = form.querySelector(".picker-slot");
    this.input.addEventListener("change", () => this.addFiles([...this.input.files]));
    form.elements.text?.addEventListener("input", () => this.pickerSlot.replaceChildren());
    form.addEventListener("dragover", (event) => event.preventDefault());
    form.addEventListener("drop", (event) => this.handleDrop(event));
    form.addEventListener("htmx:confirm", (event) => this.isSending && event.preventDefault());
    form.addEventListener("htmx:beforeRequest", ({ detail }) => this.handleRequest(detail.xhr));
    form.addEventListener("htmx:afterRequest", ({ detail }) => this.handleResponse(detail.xhr));
    addEventListener("pageshow", ({ persisted }) => persisted && this.reset());
    if (this.input.files.length) this.addFiles([...this.input.files]); // chosen before this ran
  }

  handleDrop(event) {
    const { files, items } = event.dataTransfer;
    if (!files.length) return;
    event.preventDefault();
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      this.showError("file", "A directory cannot be uploaded. Drop the result files that are in it.");
    } else {
      this.addFiles([...files]);
    }
  }

  // New files join the earlier ones, but replace a single file that was refused.
  addFiles(newFiles) {
    if (this.isSending) return this.showError("file", "Wait for this upload to finish.");
    if (!newFiles.length) return this.syncInput(); // a cancelled dialog empties the input
    const keptFiles = this.wasRefused && this.files.length === 1 ? [] : this.files;
    const getKey = ({ name, size, lastModified }) => [name, size, lastModified].join("/");
    const keptKeys = new Set(keptFiles.map(getKey));
    this.setFiles([...keptFiles, ...newFiles.filter((file) => !keptKeys.has(getKey(file)))]);
    if (this.into) this.form.requestSubmit();
  }

  setFiles(files) {
    this.files = files;
    this.wasRefused = false;
    this.syncInput();
    this.pickerSlot.replaceChildren(); // its columns were another file's
    const rows = files.length > MAX_LISTED_FILE_COUNT
      ? [this.buildFileRow(`${files.length.toLocaleString("en")} files`, [])]
      : files.map((file) => this.buildFileRow(file.name, files.filter((other) => other !== file)));
    this.form.querySelector(".files").replaceChildren(...rows);
    if (!files.length) this.showError("file", "");
  }

  syncInput() {
    const transfer = new DataTransfer();
    for (const file of this.files) transfer.items.add(file);
    this.input.files = transfer.files;
  }

  buildFileRow(label, remainingFiles) {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", textContent: "Remove", ariaLabel: `Remove ${label}` });
    button.addEventListener("click", ({ detail: clickCount }) => {
      if (clickCount > 1) return; // the next file's button has moved under a double click
      htmx.trigger(this.form, "htmx:abort");
      this.setFiles(remainingFiles);
      this.input.focus();
    });
    const row = document.createElement("li");
    row.append(label, button);
    return row;
  }

  setSending(isSending) {
    this.isSending = isSending;
    this.progress.hidden = !isSending;
    // Leaving the page would abort the upload.
    if (choiceForm) choiceForm.elements.go.disabled = !!document.querySelector("progress:not([hidden])");
  }

  reset() {
    this.setSending(false);
    this.setFiles([]);
  }

  showError(name, message) {
    const getSlot = (field) => this.form.querySelector(`[data-error="${field}"]`);
    const slot = getSlot(name) ?? getSlot("file");
    slot.textContent = message;
    slot.closest("details")?.setAttribute("open", "");
  }

  handleRequest(xhr) {
    for (const slot of this.form.querySelectorAll(".error, [role=status]")) slot.textContent = "";
    this.setSending(true);
    xhr.upload.onprogress = ({ loaded, total }) => {
      if (loaded < total) this.progress.value = loaded / total;
      else this.progress.removeAttribute("value"); // indeterminate while the server parses
    };
  }

  handleResponse(xhr) {
    if (xhr.getResponseHeader("HX-Redirect")) return; // still sending, so a second click is ignored
    if (xhr.status === 201) {
      const names = this.files[0].name + (this.files[1] ? ` and ${this.files.length - 1} more` : "");
      this.form.reset();
      this.reset();
      this.form.querySelector("[role=status]").textContent = `Uploaded ${names}.`;
      return chooseUploadedRun(this.into, xhr.getResponseHeader("Location"));
    }
    this.setSending(false);
    this.wasRefused = true;
    this.showRefusal(new DOMParser().parseFromString(xhr.responseText, "text/html"));
  }

  showRefusal(response) {
    const picker = response.querySelector(".column-picker");
    const messages = [...response.querySelectorAll("[data-field]")];
    for (const { dataset, textContent } of messages) this.showError(dataset.field, textContent);
    if (picker || messages.length) this.form.querySelector("details").open = true;
    if (picker) {
      picker.querySelector("noscript")?.remove(); // DOMParser parses its content as elements
      this.form.elements.review_columns.checked = false;
      this.pickerSlot.replaceChildren(picker);
    }
    if (messages.length) this.form.elements[messages[0].dataset.field]?.focus();
    else if (picker) picker.focus();
    else this.showError("file", response.title || "The upload did not arrive. Try again.");
  }
}

for (const form of document.querySelectorAll("form.upload")) new Uploader(form);
