// A row's heading follows its name.
inputForm.addEventListener("input", ({ target: { id, value } }) => {
  const summary = getElement(`${id}-summary`);
  if (summary && value.trim()) summary.textContent = value;
});
