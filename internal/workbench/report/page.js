"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];

// Scrolls each pane but one to the first code of the chosen line.
function reveal(except) {
  for (const pane of all(".code .scroll")) {
    const first = pane.querySelector(".chosen");
    if (first && !pane.contains(except)) {
      const line = first.getBoundingClientRect(), view = pane.getBoundingClientRect();
      if (line.top < view.top + 30 || line.bottom > view.bottom) pane.scrollTop += line.top - view.top - 60;
    }
  }
}

function choose(target) {
  for (const element of all("[data-line]")) {
    element.classList.toggle("chosen", element.dataset.line === target.dataset.line);
  }
  reveal(target);
}

for (const type of ["click", "focusin"]) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest("[data-line]");
    if (target) choose(target);
  });
}

all("#listings button").forEach((button, chosen, buttons) => {
  button.addEventListener("click", () => {
    buttons.forEach((other, i) => other.setAttribute("aria-pressed", i === chosen));
    all(".listing").forEach((listing, i) => (listing.hidden = i !== chosen));
    reveal(document.querySelector("#source .chosen"));
  });
});

const costliest = all(".cost").sort((a, b) => parseFloat(b.textContent) - parseFloat(a.textContent))[0];
const start = (document.querySelector(".finding") ?? costliest)?.closest("tr");
if (start) {
  choose(start);
  reveal(null);
}
