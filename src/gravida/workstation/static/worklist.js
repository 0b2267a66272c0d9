// Search as the user types, and show what a scanner sends without a reload.

import { $, on, pause, refresh } from "./page.js";
import "./upload.js";

on("input", "#search", ({ value }) => {
  const url = new URL(location);
  url.searchParams.set("search", value);
  url.searchParams.delete("page");
  history.replaceState(null, "", url);
  return refresh();
});

(async () => {
  for (let tick = 1; ; tick++) {
    await pause(1000);
    const due = $("#notices").dataset.busy !== "0" || tick % 5 === 0;
    if (due && !document.hidden) await refresh().catch(() => {});
  }
})();
