// Lists what is wrong with the screen on display: anything wider than the window, text whose
// contrast is below WCAG's 4.5 to 1, controls without a name, and values that a script failed to fill in.
(() => {
  const faults = new Set(), pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) {
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((c) => (c <= 10 ? c / 255 / 12.92 : ((c / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const backdrop = (element) => (element ? [...backdrop(element.parentElement), getComputedStyle(element).backgroundColor] : []);
  const ratios = new Map();
  for (const element of document.body.querySelectorAll("*")) {
    if (!element.checkVisibility()) continue;
    const name = `${element.tagName}.${element.getAttribute("class")} ${JSON.stringify(element.textContent.slice(0, 40))}`;
    if (element.getBoundingClientRect().right > innerWidth && !element.closest("summary code, pre")) faults.add(`too wide: ${name}`);
    if (element.matches("a, button, input, select, progress") && !element.innerText?.trim() && !element.ariaLabel) faults.add(`no name: ${name}`);
    if (![...element.childNodes].some((node) => node instanceof Text && node.data.trim())) continue;
    const colours = [...backdrop(element), getComputedStyle(element).color];
    if (!ratios.has(`${colours}`)) ratios.set(`${colours}`, luminance(colours) / luminance(colours.slice(0, -1)));
    const ratio = Math.max(ratios.get(`${colours}`), 1 / ratios.get(`${colours}`));
    if (ratio < 4.5) faults.add(`contrast ${ratio.toFixed(2)}: ${name}`);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.add("the page scrolls sideways");
  for (const [word] of document.body.innerText.matchAll(/undefined|NaN|\[object|Infinity/g)) faults.add(`shows ${word}`);
  return [...faults].slice(0, 10).join("\n");
})()
