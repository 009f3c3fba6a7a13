// Refreshes <main> in place. Only nodes that differ are touched, so focus, scroll, selection and
// open sections stay as they are.
"use strict";

const PAUSE_MS = 1500;

function morph(old, fresh, inUse) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh, inUse);
}

function morphChildren(parent, freshParent, inUse) {
  const wanted = [...freshParent.childNodes];
  const wantedIds = new Set(wanted.map((node) => node.id));
  const byId = new Map();
  const byTag = new Map();
  for (const node of [...parent.childNodes]) {
    if (node.id && !wantedIds.has(node.id)) node.remove();
    else if (node.id) byId.set(node.id, node);
    else if (byTag.has(node.nodeName)) byTag.get(node.nodeName).push(node);
    else byTag.set(node.nodeName, [node]);
  }
  const nodes = wanted.map((fresh) => {
    const old = fresh.id ? byId.get(fresh.id) : byTag.get(fresh.nodeName)?.shift();
    if (old?.nodeName !== fresh.nodeName) return fresh;
    morph(old, fresh, inUse);
    return old;
  });
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();

  // A node that is moved loses focus and selection, so the others move around the one in use.
  const pivot = nodes.findIndex((node) => node.parentNode === parent && node.contains(inUse));
  for (let n = pivot - 1; n >= 0; n--) {
    if (nodes[n].nextSibling !== nodes[n + 1]) nodes[n + 1].before(nodes[n]);
  }
  for (let n = pivot + 1; n < nodes.length; n++) {
    const place = n ? nodes[n - 1].nextSibling : parent.firstChild;
    if (place !== nodes[n]) parent.insertBefore(nodes[n], place);
  }
}

htmx.defineExtension("morph", {
  isInlineSwap: (style) => style === "morph",
  handleSwap(style, target, fragment) {
    if (style !== "morph") return false;
    // This is read once: after any change, reading the selection lays the whole table out again.
    const selection = document.getSelection();
    const inUse = selection.isCollapsed ? document.activeElement : selection.anchorNode;
    if (fragment.firstElementChild) morphChildren(target, fragment.firstElementChild, inUse);
    return true;
  },
});

const main = document.querySelector("main[hx-get]");
if (main) {
  const banner = document.getElementById("offline");
  let answered = new Date();
  let asked = 0;
  let timer = setTimeout(refresh, PAUSE_MS);

  function refresh() {
    clearTimeout(timer);
    if (document.hidden) return;
    asked = performance.now();
    htmx.trigger(main, "refresh");
  }

  main.addEventListener("htmx:afterRequest", ({ detail }) => {
    const status = detail.xhr.status;
    const fine = status === 200;
    if (fine) answered = new Date();
    else {
      const cause = status ? `could not refresh this page (HTTP ${status})` : "is not answering";
      const text = `Kindsight ${cause}. What you see is from ${answered.toISOString().slice(11, 19)} UTC.`;
      if (banner.textContent !== text) banner.textContent = text;
    }
    banner.hidden = fine;
    document.body.classList.toggle("last-known", !fine);
    // A page that is slow to make is asked for less often.
    clearTimeout(timer);
    timer = setTimeout(refresh, Math.min(Math.max(PAUSE_MS, 3 * (performance.now() - asked)), 10000));
  });
  document.addEventListener("visibilitychange", refresh);
}
