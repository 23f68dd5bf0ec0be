// Screens describe their elements with h, and patch changes only what differs. So a refresh keeps focus, selection,
// scrolling and open details. Text enters the page only as text nodes.

const svgTags = new Set(["svg", "path", "line"]);
const described = new WeakMap();

// h describes an element. The tag may have classes, as in "td.number". A key keeps an element with its item in a list.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isProps = children[0]?.constructor === Object && !("tag" in children[0]);
  const { key, ...props } = isProps ? children.shift() : {};
  if (classes.length) props.class = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, key: key ?? selector, props, children };
}

export function patch(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, (node) => described.get(node)?.key);
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  const nodes = wanted.map((child) => update(spare.get(child.key)?.shift(), child));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    // Moving an element takes its focus, so the others move around it.
    while (next !== node && node.contains(document.activeElement)) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (next === node) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(node, child) {
  if (!child.tag) {
    node ??= new Text();
    if (node.data !== String(child)) node.data = child;
    return node;
  }
  node ??= svgTags.has(child.tag) ? document.createElementNS("http://www.w3.org/2000/svg", child.tag) : document.createElement(child.tag);
  const before = described.get(node)?.props ?? {};
  described.set(node, child);
  patch(node, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    const value = child.props[name];
    if (value === before[name]) continue;
    if (name.startsWith("on") || name === "value") node[name] = value ?? null;
    else if (value === undefined || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  return node;
}

// isInUse reports whether someone points at an element, has reached it by keyboard, or has selected or opened a part of it.
export function isInUse(selector) {
  const element = document.querySelector(selector), selection = getSelection();
  if (!element) return false;
  return (matchMedia("(hover: hover)").matches && element.matches(":hover")) || element.matches(":has(:focus-visible, [open])") ||
    (!selection.isCollapsed && element.contains(selection.anchorNode));
}
