// Every button and form on the pages is a call to the JSON API, followed by a refresh.

import { keepFresh, refresh } from "./live.js";
import { followPointer } from "./readings.js";

const KEY = "kairos-key";
const TOAST_MS = 5000;
let toastTimer;

async function call(control, method, url, body, headers = {}) {
  control.setAttribute("aria-busy", "true");
  try {
    const answer = await fetch(url, {
      method,
      body: JSON.stringify(body),
      headers: {
        "Content-Type": "application/json",
        "X-Kairos-Key": localStorage.getItem(KEY) ?? "",
        ...headers,
      },
    });
    const value = answer.status === 204 ? null : await answer.json();
    return { answer, error: answer.ok ? failureIn(value) : value.error };
  } catch {
    return { error: "Kairos does not answer. Is it running?" };
  } finally {
    control.removeAttribute("aria-busy");
  }
}

// A test of the channels succeeds as a call, and lists those that failed.
function failureIn(value) {
  return Array.isArray(value) ? value.find((item) => item.error)?.error : undefined;
}

function toast(text, failed) {
  const box = document.getElementById("toast");
  box.textContent = text.charAt(0).toUpperCase() + text.slice(1);
  box.className = failed ? "failed" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), failed ? 3 * TOAST_MS : TOAST_MS);
}

async function press(button) {
  const { method, url, body, done, confirm: question } = button.dataset;
  if (question && !confirm(question)) return;
  button.closest("details.menu")?.removeAttribute("open");
  const { error } = await call(button, method, url, JSON.parse(body));
  toast(error ?? done, error);
  await refresh();
}

// The controls are named by their keys in kairos.yaml. Only what was edited is sent.
function patchOf(form) {
  const patch = {};
  const controls = [...form.elements].filter((control) => control.name);
  for (const control of controls.filter(isEdited)) {
    const keys = control.name.split(".").map((key) => form.querySelector(`#${key}`)?.value ?? key);
    const last = keys.pop();
    keys.reduce((node, key) => (node[key] ??= {}), patch)[last] = valueOf(control, controls);
  }
  return patch;
}

function isEdited(control) {
  if (control.type === "checkbox") return control.checked !== control.defaultChecked;
  return control.value !== control.defaultValue;
}

function valueOf(control, controls) {
  if (control.type !== "checkbox") return control.value.trim() || null;
  if (!control.hasAttribute("value")) return control.checked;
  return controls.filter((c) => c.name === control.name && c.checked).map((c) => c.value);
}

async function save(form) {
  const sent = form.dataset.settings;
  const headers = { "If-Match": `"${sent}"` };
  const { answer, error } = await call(form, "PATCH", "/api/v1/settings", patchOf(form), headers);
  if (answer?.status === 412) {
    toast("The settings were changed elsewhere. Check them, and make your change again.", true);
  } else {
    toast(error ?? "Saved.", error);
  }
  if (answer?.ok) {
    // Another form that is being edited has not been overtaken by this change.
    for (const other of document.querySelectorAll(`form[data-settings="${sent}"]`)) {
      other.dataset.settings = answer.headers.get("ETag").replaceAll('"', "");
    }
  }
  if (error && answer?.status !== 412 && !form.matches("[data-at-once]")) return;
  delete form.dataset.edited;
  await refresh();
  form.reset();
}

function listen() {
  document.addEventListener("click", (event) => {
    for (const menu of document.querySelectorAll("details.menu[open]")) {
      if (!menu.contains(event.target)) menu.open = false;
    }
    const button = event.target.closest("button[data-url]:not([aria-busy])");
    if (button) press(button);
  });
  document.addEventListener("keydown", (event) => {
    const menu = event.key === "Escape" && document.querySelector("details.menu[open]");
    if (!menu) return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });
  document.addEventListener("input", (event) => event.target.form?.setAttribute("data-edited", ""));
  document.addEventListener("change", (event) => {
    if (event.target.form?.matches("[data-at-once]")) event.target.form.requestSubmit();
  });
  document.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-settings]")) return;
    event.preventDefault();
    save(event.target);
  });
}

const key = document.querySelector("meta[name=kairos-key]");
if (key) {
  localStorage.setItem(KEY, key.content);
  location.replace("/");
} else {
  listen();
  followPointer();
  keepFresh();
}
