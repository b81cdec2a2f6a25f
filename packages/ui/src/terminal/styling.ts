// xterm.js writes <style> elements and style attributes, which the pages' policy forbids. The same rules are allowed
// when they are set as objects, so its elements are made to do that. Parts of it ignore its own `documentOverride`.

/** Until the signal aborts. Preact makes its elements in another way, so they are not touched. */
export function styleWithinPolicy(signal: AbortSignal): void {
  function createElement(name: string): HTMLElement {
    if (name === "style") return sheetElement(signal);
    const element = Document.prototype.createElement.call(document, name);
    element.setAttribute = (key, value) =>
      key === "style"
        ? void (element.style.cssText = value)
        : Element.prototype.setAttribute.call(element, key, value);
    return element;
  }
  Object.defineProperty(document, "createElement", { value: createElement, configurable: true });
  signal.addEventListener("abort", () => Reflect.deleteProperty(document, "createElement"));
}

function sheetElement(signal: AbortSignal): HTMLElement {
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets.push(sheet);
  signal.addEventListener(
    "abort",
    () => (document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet)),
  );
  return Object.defineProperty(document.createElement("template"), "textContent", {
    set(text: string) {
      sheet.replaceSync(text);
    },
  });
}
