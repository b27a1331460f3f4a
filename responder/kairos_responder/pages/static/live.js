// Keeps the page fresh by fetching it again and changing only what differs, so that focus,
// selection, open details and half-filled forms all survive.

const REFRESH_MS = 5000;
let latest = 0;

export async function refresh() {
  const turn = ++latest;
  let fresh = null;
  try {
    const answer = await fetch(location.href, {
      headers: { Accept: "text/html" },
      signal: AbortSignal.timeout(4 * REFRESH_MS),
    });
    fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  } catch {
    // Kairos is stopped or out of reach, which the banner says.
  }
  if (turn !== latest) return;
  const page = fresh?.getElementById("page");
  document.getElementById("offline").hidden = Boolean(page);
  if (!page) return;
  document.title = fresh.title;
  mend(document.getElementById("page"), page);
}

function mend(node, fresh) {
  if (node.isEqualNode(fresh) || node.matches?.("[data-edited]")) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  mendChildren(node, fresh);
  // A control that was once touched ignores its attributes until its form is reset.
  if (node.matches("form[data-settings]")) node.reset();
}

function mendChildren(node, fresh) {
  const byId = new Map([...node.children].filter((child) => child.id).map((c) => [c.id, c]));
  const kept = new Set([...fresh.children].map((child) => child.id));
  for (const [id, child] of byId) if (!kept.has(id)) child.remove();
  let next = node.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const alike = next && !next.id && next.nodeName === wanted.nodeName;
    const match = wanted.id ? byId.get(wanted.id) : alike && next;
    // Moving the match up instead would take the focus from it.
    while (wanted.id && match && next !== match && !next.id) next = drop(next);
    if (match && match === next) next = next.nextSibling;
    else node.insertBefore(match || wanted, next);
    if (match) mend(match, wanted);
  }
  while (next) next = drop(next);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

export function keepFresh() {
  const turn = async () => {
    if (!document.hidden) await refresh();
    setTimeout(turn, REFRESH_MS);
  };
  setTimeout(turn, REFRESH_MS);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
