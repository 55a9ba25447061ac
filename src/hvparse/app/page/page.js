"use strict";

const field = document.getElementById("text");
const alternatives = document.getElementById("alternatives");

// The server escapes all text in the drawings; faults are set as text.
function show([best = "", ...others], fault = "") {
  document.getElementById("fault").textContent = fault;
  document.getElementById("best").innerHTML = best;
  alternatives.querySelector("ol").innerHTML = others.map((html) => `<li>${html}</li>`).join("");
  alternatives.hidden = others.length === 0;
}

async function drawings(text) {
  if (!text.trim()) return [[]];
  try {
    const response = await fetch("drawing", { method: "POST", body: JSON.stringify({ text }) });
    const reply = await response.json();
    return response.ok ? [reply] : [[], reply.error];
  } catch {
    return [[], "The server does not answer. Is hvparse serve still running?"];
  }
}

async function update() {
  const text = field.value;
  const found = await drawings(text);
  if (text === field.value) show(...found); // A slow answer must not replace a newer one.
}

field.addEventListener("input", update);
update();
