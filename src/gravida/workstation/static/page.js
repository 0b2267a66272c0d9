// What every page shares: the language, the alert bar and calls to the API.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export function warn(text) {
  $("#alert").hidden = !text;
  $("#alert span").textContent = text ?? "";
}

/** The answer's JSON. A refusal throws an Error with the server's sentence and `status`. */
export async function api(method, url, body) {
  const isJson = body !== undefined && !(body instanceof Blob || body instanceof FormData);
  const response = await fetch(url, {
    method,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error(document.body.dataset.offline);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw Object.assign(new Error(answer?.detail ?? response.statusText), { status: response.status });
}

$("#alert button").addEventListener("click", () => warn());
$("#language").addEventListener("change", ({ target }) => {
  document.cookie = `gravida_language=${target.value}; path=/; max-age=31536000; samesite=strict`;
  location.reload();
});
