// Send each edit with the revision that the page shows, then show what follows from it.

import { $, api, confirmed, on, pause, refresh, tell, valuesOf } from "./page.js";
import "./upload.js";

const standing = () => $("#standing").dataset;
export const base = `/api/examinations/${standing().id}`;
const unsaved = new Set();
// The revision that each of this page's own edits led to.
const ledTo = new Map();
let queue = Promise.resolve();
let waiting = 0;

/** One at a time, so that each goes out with the revision that the one before produced. */
function inTurn(work) {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

function change(send, spared) {
  // What the user saw when they acted. Only their own edits may have come in between.
  let seen = Number(standing().revision);
  waiting++;
  return inTurn(async () => {
    while (ledTo.has(seen)) seen = ledTo.get(seen);
    try {
      const { revision } = await send(seen);
      if (revision > seen) ledTo.set(seen, revision);
      tell();
    } catch (error) {
      if (error.status === 409) await refresh();
      throw error;
    } finally {
      waiting--;
    }
    await refresh(spared);
  });
}

export function edit(edit, spared) {
  return change((revision) => api("POST", `${base}/edits`, { revision, edit }), spared);
}

/** `quiet` is while the user is still filling the form in: it stays as typed, and may be partial. */
async function save(form, quiet) {
  const data = new FormData(form);
  const answers = Object.fromEntries([...data.keys()].map((name) => [name, data.getAll(name).join()]));
  const { kind, answers: of } = form.dataset;
  const typed = JSON.stringify([...data]);
  try {
    await edit(kind ? { kind, ...answers } : { kind: of, answers }, quiet ? form : undefined);
  } catch (error) {
    // The form may have been replaced by someone else's.
    if (!form.isConnected) unsaved.delete(form);
    throw error;
  }
  if (JSON.stringify([...new FormData(form)]) === typed) unsaved.delete(form);
  if (!quiet) tell(document.body.dataset.saved, "met");
}

const FORMS = "[data-kind], [data-answers]";
on("input", FORMS, (form) => unsaved.add(form));
on("submit", FORMS, (form) => save(form, false));
on("change", "[data-answers]:not([data-whole])", (form, { target }) => {
  // "None" and a named sign exclude each other.
  if (target.checked) {
    for (const box of form.elements[target.name]) {
      if (box !== target && [box.value, target.value].includes("no")) box.checked = false;
    }
  }
  return save(form, true);
});
on("click", "[data-edit]", (button) => confirmed(button) && edit(JSON.parse(button.dataset.edit)));
on("change", "#ctg-files", (input) => {
  const body = new FormData();
  for (const file of input.files) body.append("files", file);
  input.value = "";
  return change((revision) => (body.set("revision", revision), api("POST", `${base}/ctg`, body)));
});
on("submit", "#sign", (form) => {
  const signing = { ...valuesOf(form), revision: Number(form.dataset.revision) };
  return change(() => api("POST", `${base}/signatures`, signing));
});
// A link followed straight from a field waits for that field to be saved.
on("click", "a[href]:not([href^='#'])", async (link, event) => {
  if (!waiting) return;
  event.preventDefault();
  await queue;
  location.assign(link.href);
});
addEventListener("beforeunload", (event) => {
  if (waiting || [...unsaved].some((form) => form.isConnected)) event.preventDefault();
});

async function keepUp() {
  const now = await api("GET", `${base}/standing`);
  const { revision, status, changed } = standing();
  if (now.status !== "waiting" && now.status === status && now.revision === Number(revision)) return;
  if (![status, now.status].includes("waiting")) tell(changed, "review");
  await refresh();
}

(async () => {
  for (;;) {
    await pause(standing().status === "waiting" ? 500 : 3000);
    if (!document.hidden) await inTurn(keepUp).catch(() => {});
  }
})();
