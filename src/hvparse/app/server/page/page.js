"use strict";

const WAITING_MS = 200; // An answer that comes sooner replaces the last with no flicker.
const TIMEOUT_MS = 8000;
const BLANK = /\[[^\]]+\]|…$/g; // What a suggestion leaves for the user to fill in.

const element = (id) => document.getElementById(id);
const field = element("text");
const circumstances = ["context", "prompt", "now"].map(element);
let blanks = [];
let request = new AbortController();

// The server escapes all text in `html`; everything else is set as text.
function show({ html = "", status = "", fault = "", canRetry = false }) {
  element("answer").innerHTML = html;
  element("status").textContent = status;
  element("fault").firstChild.textContent = fault;
  element("fault").hidden = !fault;
  element("retry").hidden = !canRetry;
}

async function ask(signal) {
  const body = { text: field.value };
  for (const input of circumstances) if (input.value.trim()) body[input.id] = input.value;
  const response = await fetch("drawing", { method: "POST", body: JSON.stringify(body), signal });
  const reply = await response.json();
  return response.ok ? reply : { fault: `Not parsed: ${reply.error}.` };
}

function nextBlank() {
  return blanks.find((blank) => field.value.includes(blank));
}

// Returns the reply, unless there is none or a newer text has taken its place.
async function update() {
  request.abort();
  const own = (request = new AbortController());
  if (!field.value.trim()) return show({});
  if (nextBlank()) return show({ status: `Type your own words in place of ${nextBlank()}` });
  const timers = [
    setTimeout(() => own === request && show({ status: "Waiting for the server…" }), WAITING_MS),
    setTimeout(() => own.abort(), TIMEOUT_MS),
  ];
  const reply = await ask(own.signal).catch(() => ({
    fault: own.signal.aborted
      ? `The server did not answer within ${TIMEOUT_MS / 1000} seconds.`
      : "The server cannot be reached. Is hvparse serve still running?",
    canRetry: true,
  }));
  timers.forEach(clearTimeout);
  if (own !== request) return undefined;
  show(reply);
  field.dir = reply.direction ?? field.dir;
  return reply;
}

function selectBlank() {
  const blank = nextBlank();
  if (!blank) return false;
  const start = field.value.indexOf(blank);
  field.focus();
  field.setSelectionRange(start, start + blank.length);
  return true;
}

function addTurn(text, context) {
  const turn = document.createElement("li");
  turn.innerHTML = "<p><bdi></bdi></p><p><code></code></p>";
  turn.querySelector("bdi").textContent = text;
  turn.querySelector("bdi").dir = field.dir;
  turn.querySelector("code").textContent = context ?? "(not understood; the context stays)";
  element("turns").append(turn);
  element("conversation").hidden = false;
}

element("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (selectBlank()) return;
  const reply = await update();
  if (!reply?.html) return;
  addTurn(field.value, reply.context);
  element("context").value = reply.context ?? element("context").value;
  element("prompt").value = "";
  field.value = "";
  field.focus();
});

element("restart").addEventListener("click", () => {
  element("turns").replaceChildren();
  element("conversation").hidden = true;
  element("context").value = "";
  field.focus();
  update();
});

for (const button of document.querySelectorAll("#suggestions button")) {
  button.addEventListener("click", () => {
    field.value = button.textContent;
    blanks = field.value.match(BLANK) ?? [];
    field.focus();
    selectBlank();
    update();
  });
}

field.addEventListener("keydown", (event) => {
  const isAtBlank = field.value.slice(field.selectionStart, field.selectionEnd) === nextBlank();
  if (event.key === "Tab" && !event.shiftKey && !isAtBlank && selectBlank()) event.preventDefault();
});
for (const input of [field, ...circumstances]) input.addEventListener("input", update);
element("retry").addEventListener("click", update);
update();
