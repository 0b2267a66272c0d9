// Send the newest frame whenever the server is free, and draw its answer over the video.

import { $, $$, on, tell } from "./page.js";
import { filed } from "./upload.js";

const LONGEST_SIDE = 1024;
// Advice that changed with every frame could not be read.
const ADVICE_LASTS_MS = 800;
// A frozen screen or a paused file gives no more frames, and a capture takes several.
const [FROZEN_AFTER_MS, FROZEN_REPEATS] = [900, 10];
const [page, video, overlay] = [$("#live"), $("#feed"), $("#overlay")];
const grabber = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
let socket, sent, newest, finished, frozen;
let repeats = 0;
let advice = { since: 0 };

function connect() {
  const { examination } = page.dataset;
  const address = `${location.origin.replace("http", "ws")}/api/live`;
  socket = new WebSocket(examination ? `${address}?examination=${examination}` : address);
  socket.onmessage = ({ data }) => receive(JSON.parse(data)).catch(({ message }) => tell(message));
  socket.onclose = () => {
    if (finished) return;
    // Stale guidance over a moving picture would mislead.
    stop();
    withdraw(page.dataset.lost);
    for (const button of $$("button", page)) button.disabled = true;
    tell(page.dataset.lost);
  };
  return new Promise((opened) => (socket.onopen = opened));
}

const withdraw = (why) => guide({ plane: null, unmet: [], confidence: 0, advice: why }, true);

// The device was unplugged, or the sharing was stopped.
function ended() {
  stop();
  video.srcObject = null;
  $("#unfed").hidden = false;
  $("#take").disabled = true;
  withdraw(page.dataset.ended);
}

function stop() {
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.pause();
  clearTimeout(frozen);
  [newest, repeats] = [undefined, 0];
}

async function play(source) {
  try {
    const next = await source();
    stop();
    video.srcObject = next instanceof MediaStream ? next : null;
    if (next instanceof Blob) video.src = URL.createObjectURL(next);
    else next.getVideoTracks()[0].onended = ended;
    // The model loads while it connects, which would cost a file its first frames.
    if (!socket && next instanceof Blob) await connect();
    await video.play();
  } catch {
    return tell(page.dataset.denied);
  }
  video.controls = !video.srcObject;
  $("#unfed").hidden = true;
  $("#take").disabled = false;
  if (!socket) await connect();
  arrived(performance.now());
}

function arrived(time) {
  [newest, repeats] = [time, 0];
  clearTimeout(frozen);
  frozen = setTimeout(() => ((repeats = FROZEN_REPEATS), send()), FROZEN_AFTER_MS);
  send();
}

let watching;
function watch() {
  video.cancelVideoFrameCallback(watching);
  watching = video.requestVideoFrameCallback((_, { presentationTime }) => {
    arrived(presentationTime);
    watch();
  });
}

function send() {
  if (sent !== undefined || !$("#unfed").hidden || socket?.readyState !== WebSocket.OPEN) return;
  if (newest === undefined && repeats-- > 0) newest = performance.now();
  if (newest === undefined) return;
  const shrink = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * shrink));
  if (!width || finished) return;
  for (const canvas of [grabber.canvas, overlay]) {
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  }
  grabber.drawImage(video, 0, 0, width, height);
  const { data } = grabber.getImageData(0, 0, width, height);
  const message = new Uint8Array(4 + width * height);
  message.set([width & 255, width >> 8, height & 255, height >> 8]);
  for (let from = 0, to = 4; from < data.length; from += 4) {
    message[to++] = (77 * data[from] + 150 * data[from + 1] + 29 * data[from + 2]) >> 8;
  }
  [sent, newest] = [newest, undefined];
  socket.send(message);
}

async function receive(answer) {
  if (answer.error) tell(answer.error);
  if (answer.slot) fill(answer);
  if (answer.advice && $("#unfed").hidden) {
    guide(answer);
    page.dispatchEvent(new CustomEvent("guided", { detail: performance.now() - sent }));
  }
  if (answer.advice || answer.dropped) {
    sent = undefined;
    send();
  }
  if (answer.finished) {
    const [examination] = (await filed(answer.intake)).examinations;
    location.assign(examination ? `/examinations/${examination}` : "/");
  }
}

// Touching the page only where something changed saves a layout for each frame.
function put(element, property, value) {
  if (element[property] !== value) element[property] = value;
}

function guide(answer, atOnce) {
  const { plane, standard, criteria } = answer;
  const pen = overlay.getContext("2d");
  const width = overlay.width / 260;
  pen.clearRect(0, 0, overlay.width, overlay.height);
  function trace([x, y, a, b, angle], margin, colour, dash) {
    pen.beginPath();
    pen.ellipse(x + 0.5, y + 0.5, a + margin, b + margin, angle, 0, 2 * Math.PI);
    pen.setLineDash(dash.map((length) => length * width));
    // The dark edge keeps the line visible on bone.
    Object.assign(pen, { strokeStyle: "#000", lineWidth: 1.8 * width }).stroke();
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
  }
  if (answer.outline) trace(answer.outline, 0, standard ? "#4be38f" : "#5fe3f2", standard ? [] : [1.5, 2]);
  for (const region of answer.unmet) trace(region, 3 * width, "#ffc24b", [4, 3]);

  let title = $("#plane").dataset.none;
  for (const list of $$("[data-plane]")) {
    put(list, "hidden", list.dataset.plane !== plane);
    if (list.hidden) continue;
    title = list.dataset.title;
    for (const item of list.children) {
      put(item, "className", { true: "met", false: "unmet" }[criteria[item.dataset.name]] ?? "unknown");
    }
  }
  const [verdict, tone] = [$("#verdict"), standard ? "met" : plane ? "unmet" : "unknown"];
  put($("#plane"), "textContent", title);
  put(verdict, "hidden", !plane);
  put(verdict, "className", `badge ${tone}`);
  put(verdict, "textContent", verdict.dataset[tone] ?? "");
  put($("#confidence"), "value", Math.round(answer.confidence * 20) / 20);

  // The last frame of a paused file must still get its advice, so a change waits and is not lost.
  clearTimeout(advice.timer);
  if (answer.advice === $("#advice").textContent) return;
  advice.timer = setTimeout(() => {
    advice.since = performance.now();
    Object.assign($("#advice"), { textContent: answer.advice, className: `advice ${tone}` });
  }, atOnce ? 0 : advice.since + ADVICE_LASTS_MS - performance.now());
}

function fill({ slot, standard, jpeg }) {
  const figure = $(`[data-slot=${slot}]`);
  figure.className = `slot ${standard ? "met" : "unmet"}`;
  Object.assign($("img", figure), { src: `data:image/jpeg;base64,${jpeg}`, hidden: false });
  $("button", figure).hidden = $("#finish").disabled = false;
}

async function openCamera(deviceId) {
  const wish = { deviceId: deviceId && { exact: deviceId }, width: { ideal: 1280 } };
  await play(() => navigator.mediaDevices.getUserMedia({ video: wish }));
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  const inUse = video.srcObject?.getVideoTracks()[0].getSettings().deviceId;
  $("#device").replaceChildren(...cameras.map((one) => new Option(one.label, one.deviceId, false, one.deviceId === inUse)));
  $("#device").hidden = cameras.length < 2;
}

async function shareScreen() {
  // Chrome would otherwise bring the shared window to the front, and a hidden page gets no frames.
  const controller = globalThis.CaptureController && new CaptureController();
  controller?.setFocusBehavior?.("no-focus-change");
  return navigator.mediaDevices.getDisplayMedia({ controller, selfBrowserSurface: "exclude" });
}

video.addEventListener("loadstart", watch);
on("click", "#camera", () => openCamera());
on("change", "#device", ({ value }) => openCamera(value));
on("click", "#screen", () => play(shareScreen));
on("change", "#film", ({ files: [file] }) => file && play(() => file));
on("click", "#take", () => socket.send("take"));
on("keydown", "body", (_, { key, ctrlKey, metaKey }) => key === "c" && !ctrlKey && !metaKey && $("#take").click());
on("click", "[data-retake]", (button) => {
  socket.send(`retake ${button.dataset.retake}`);
  button.closest(".slot").className = "slot unknown";
});
on("click", "#finish", (button) => {
  finished = button.disabled = true;
  stop();
  socket.send("finish");
});
