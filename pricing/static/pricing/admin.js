// Ignore the second submit of a double click, on every admin form.
const DOUBLE_CLICK_MS = 1000;
let lastSubmitTime = -Infinity;

document.addEventListener("submit", (event) => {
  if (event.timeStamp - lastSubmitTime < DOUBLE_CLICK_MS) event.preventDefault();
  else lastSubmitTime = event.timeStamp;
});

// Django's permission picker puts aria-label on a span, which needs a role to carry one.
window.addEventListener("load", () => {
  for (const icon of document.querySelectorAll(".search-label-icon")) icon.role = "img";
});
