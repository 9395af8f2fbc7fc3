/** Sends a visitor's messages, and puts the HTML that the server answers with on the page. */
const base = location.pathname;
const find = (id) => document.getElementById(id);
const [turns, box, composer, scroll] = ["turns", "message", "composer", "scroll"].map(find);
const POLL_MS = 3000;
const OFFLINE = "The connection was lost. Try again.";

const canvas = find("canvas") && import("./canvas.js").then((module) => module.mount(find("canvas"), base));
const followed = new Set();
const shown = new WeakMap();
let secret = chatSecret(false);
let sending = false;

/** What makes the chat this visitor's own. Where a frame may store nothing, it lasts until the page is closed. */
function chatSecret(fresh) {
  const made = crypto.getRandomValues(new Uint32Array(8)).reduce((text, n) => text + n.toString(16).padStart(8, 0), "");
  try {
    if (fresh || !localStorage.getItem(base)) localStorage.setItem(base, made);
    return localStorage.getItem(base);
  } catch {
    return made;
  }
}

async function call(path, body) {
  const headers = { "X-Chat": secret, "Content-Type": "application/json" };
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), credentials: "omit" };
  const response = await fetch(base + path, request).catch(() => Promise.reject(new Error(OFFLINE)));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? OFFLINE), { lasting: response.status === 404 });
}

function refuse(error) {
  find("refusal").textContent = error?.message ?? "";
}

function keepingToTheEnd(change) {
  const atEnd = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 80;
  change();
  if (atEnd) scroll.scrollTop = scroll.scrollHeight;
}

function show(html) {
  const turn = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
  const old = find(turn.id);
  if (old && shown.get(old) === html) return;
  shown.set(turn, html);
  keepingToTheEnd(() => (old ? old.replaceWith(turn) : turns.append(turn)));
  refresh();
}

function refresh() {
  const running = turns.lastElementChild?.dataset.status === "running";
  find("send").hidden = running;
  find("stop").hidden = !running;
  find("welcome").hidden = turns.childElementCount > 0;
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}

async function follow(run) {
  if (followed.has(run)) return;
  followed.add(run);
  const steps = [];
  try {
    for await (const news of eventsOf(await call(`/turns/${run}/events`))) {
      if (!find(run)) break;
      if (news.turn) show(news.turn);
      const writing = find(run).querySelector(".writing");
      if (writing && "writing" in news) keepingToTheEnd(() => (writing.innerHTML = news.writing));
      steps.push(...(news.steps ?? []));
      if (news.steps && find(run) === turns.lastElementChild) canvas?.then((light) => light(steps));
    }
  } catch (error) {
    // Anything else is tried again by the next poll.
    if (error.lasting) return refuse(error);
  }
  followed.delete(run);
}

function poll() {
  if (document.hidden) return;
  for (const turn of turns.querySelectorAll("[data-status=running], [data-for-owner]")) follow(turn.id);
}

/** True if the server took it. */
async function act(path, body) {
  refuse(null);
  try {
    const { run, turn } = await (await call(path, body)).json();
    show(turn);
    if (find(run) === turns.lastElementChild) scroll.scrollTop = scroll.scrollHeight;
    follow(run);
    return true;
  } catch (error) {
    refuse(error);
    return false;
  }
}

composer.addEventListener("invalid", () => (find("inputs").open = true), true);
composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  const message = box.value;
  if (sending || find("send").hidden || !message.trim()) return;
  const fields = [...composer.querySelectorAll("[data-input]")];
  const inputs = fields.map((field) => [field.dataset.input, field.type === "checkbox" ? field.checked : field.value]);
  sending = true;
  box.value = "";
  if (!(await act("/turns", { message, inputs: Object.fromEntries(inputs) }))) box.value = message + box.value;
  sending = false;
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});
turns.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const edited = form.edited && form.edited.value !== form.edited.defaultValue ? form.edited.value : null;
  const verdict = { question: form.dataset.question, approved: event.submitter.value === "yes", edited };
  act(`/turns/${form.closest("article").id}/answer`, verdict);
});
turns.addEventListener("click", async ({ target }) => {
  if (!target.dataset.file) return;
  const path = `/turns/${target.closest("article").id}/files/${target.dataset.file}`;
  const content = await call(path).then((response) => response.blob(), refuse);
  if (!content) return;
  // Without its own type, a file cannot be opened as a page of this site.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: target.textContent }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
find("welcome").addEventListener("click", ({ target }) => {
  if (!target.matches(".sample")) return;
  box.value = target.textContent;
  composer.requestSubmit();
});
find("stop").addEventListener("click", () => act(`/turns/${turns.lastElementChild.id}/stop`, {}));
find("new").addEventListener("click", () => {
  secret = chatSecret(true);
  turns.replaceChildren();
  canvas?.then((light) => light([]));
  refuse(null);
  refresh();
  box.focus();
});
find("flip")?.addEventListener("click", ({ target }) => {
  target.ariaPressed = document.body.classList.toggle("flipped");
});

try {
  for (const html of await (await call("/turns")).json()) show(html);
  if (canvas && turns.lastElementChild) follow(turns.lastElementChild.id);
} catch (error) {
  refuse(error);
}
refresh();
poll();
setInterval(poll, POLL_MS);
