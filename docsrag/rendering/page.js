// What docsrag runs within a rendered page. Playwright calls one of these functions at a time.
({
  // The length of the text, which tells when a page has stopped changing.
  textLength() {
    const within = root => [...root.querySelectorAll("*")].reduce(
      (sum, element) => sum + (element.shadowRoot ? within(element.shadowRoot) : 0),
      root.textContent.length,
    );
    return document.body ? within(document.body) : 0;
  },

  // Pass every part of the page through the window, for those that load when they are seen.
  // Gives whether there was anything to scroll.
  async scroll() {
    const isLong = box => box.scrollHeight > box.clientHeight + 100;
    const scrolls = box => isLong(box) && /auto|scroll/.test(getComputedStyle(box).overflowY);
    const inner = [...document.querySelectorAll("body, body *")].filter(scrolls).slice(0, 3);
    const boxes = [document.scrollingElement, ...inner].filter(box => box && isLong(box));
    for (const box of boxes) {
      // An endless list ends here, and a very long page takes longer steps.
      const step = Math.max(box.clientHeight, box.scrollHeight / 50);
      for (let count = 1; count <= 60 && count * step < box.scrollHeight + step; count++) {
        box.scrollTo({ top: count * step, behavior: "instant" });
        await new Promise(done => requestAnimationFrame(() => setTimeout(done, 10)));
      }
    }
    return boxes.length > 0;
  },

  // Where a set of tabs has only its open panel, open each in turn and keep what it shows.
  async openTabs() {
    const strips = () => [...document.querySelectorAll("[role=tablist]")];
    const tabsOf = at => [...(strips()[at]?.querySelectorAll("[role=tab]") ?? [])];
    const panelsOf = at => {
      for (let box = strips()[at]?.parentElement; box; box = box.parentElement) {
        const all = [...box.querySelectorAll("[role=tabpanel]")];
        const outer = all.filter(panel => !all.some(other => other !== panel && other.contains(panel)));
        if (outer.length) return outer;
      }
      return [];
    };
    const filled = at => panelsOf(at).filter(panel => panel.textContent.trim());
    const open = async tab => {
      for (const kind of ["mousedown", "mouseup", "click"]) {
        tab?.dispatchEvent(new MouseEvent(kind, { bubbles: true, cancelable: true }));
      }
      await new Promise(done => setTimeout(done, 60));
    };
    const deadline = Date.now() + 8000;
    window.docsragPanels = [];
    for (let at = 0; at < strips().length && Date.now() < deadline; at++) {
      const tabs = tabsOf(at);
      const leadsAway = tabs.some(tab => !(tab.closest("a") ?? tab.querySelector("a") ?? tab).matches(':not([href]), [href^="#"]:not([href^="#/"])'));
      if (leadsAway || tabs.length > 20 || filled(at).length !== 1 || tabs.length < 2) continue;
      const first = Math.max(tabs.findIndex(tab => tab.ariaSelected === "true"), 0);
      const panels = [];
      for (let number = 0; number < tabs.length; number++) {
        await open(tabsOf(at)[number]);
        const shown = filled(at).find(panel => panel.checkVisibility());
        if (shown) panels.push([tabs[number].textContent.trim(), shown.innerHTML]);
      }
      await open(tabsOf(at)[first]);
      if (new Set(panels.map(([, html]) => html)).size > 1) {
        window.docsragPanels.push({ find: () => [strips()[at], ...panelsOf(at)], panels });
      }
    }
  },

  // The page as HTML, with its shadow trees and the panels of its tabs in their places.
  snapshot(limit) {
    const inert = document.implementation.createHTMLDocument();
    const replaced = new Map();
    for (const { find, panels } of window.docsragPanels ?? []) {
      const [strip, ...old] = find();
      old.forEach(panel => replaced.set(panel, []));
      replaced.set(strip, panels.map(([label, html]) => {
        const panel = inert.createElement("div");
        panel.setAttribute("role", "tabpanel");
        panel.dataset.label = label;
        panel.innerHTML = html;
        return panel;
      }));
    }
    const copies = node => {
      if (replaced.has(node)) return replaced.get(node);
      if (node.localName === "slot") {
        const assigned = node.assignedNodes();
        return [...(assigned.length ? assigned : node.childNodes)].flatMap(copies);
      }
      const copy = inert.importNode(node, node.localName === "template");
      if (node.localName !== "script" || node.type.startsWith("math")) {
        for (const child of (node.shadowRoot ?? node).childNodes) {
          // A shadow tree's styles apply to that tree alone.
          if (!node.shadowRoot || child.localName !== "style") copy.append(...copies(child));
        }
      }
      return [copy];
    };
    const [page] = copies(document.documentElement), base = inert.createElement("base");
    // A script may have changed the address, which the page's links are relative to.
    base.href = document.baseURI;
    (page.querySelector("head") || page).prepend(base);
    return page.outerHTML.slice(0, limit + 1);
  },
})
