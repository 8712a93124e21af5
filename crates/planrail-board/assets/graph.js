// Moving about a graph. The server lays it out; panning is the browser's own scrolling, and zooming is a transform.

import { go } from "./live.js";

const [LEAST_ZOOM, MOST_ZOOM, ZOOM_STEP] = [0.05, 2, 1.3];
/** Below these, steps drop their small print, and then all their text. */
const [MID_ZOOM, FAR_ZOOM] = [0.72, 0.36];
/** A graph that is unreadable whole opens at the work. One with more steps opens whole if they are at least tiles. */
const [MOST_STEPS_READ, SMALLEST_READ, SMALLEST_TILE, READING_ZOOM] = [100, 0.5, 0.15, 0.85];
const [SIDE_PADDING, END_PADDING] = [12, 28];
/** A large graph gets all of the window but for the page's head, until a step's panel needs its share. */
const [LEAST_HEIGHT, MOST_OF_WINDOW, PAGE_HEAD] = [170, 0.62, 190];
/** A pointer that moves further than this drags, and does not click. */
const DRAG_PX = 4;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, string | undefined>} */
const ZOOM_KEYS = { "+": "in", "=": "in", "-": "out", 0: "fit" };

/** @type {WeakMap<Element, Camera>} */
const cameras = new WeakMap();

/** Places what the server drew. The content security policy allows it no `style` attribute of its own. */
export function arrangeGraphs() {
  for (const step of all(document, "[data-at]")) setPair(step, "at", "--x", "--y");
  for (const viewport of all(document, ".graph .viewport")) {
    const camera = cameras.get(viewport) ?? new Camera(viewport);
    cameras.set(viewport, camera);
    const isResized = setPair(camera.graph, "size", "--width", "--height");
    if (camera.noteSelection() || isResized) camera.refit();
    camera.follow();
  }
}

class Camera {
  zoom = 1;
  /**
   * Who chooses the zoom when the graph or the window changes size.
   * @type {"camera" | "fit" | "person"}
   */
  chooser = "camera";
  /** The step that was last brought into view. */
  front = "";
  /** Where that left the view. Anywhere else, the person has panned, and the view stays. */
  left = "0 0";
  /** @type {Element | null} */
  selected = null;

  /** @param {HTMLElement} viewport */
  constructor(viewport) {
    this.viewport = viewport;
    this.graph = /** @type {HTMLElement} */ (viewport.parentElement);
    this.sheet = all(viewport, ".sheet")[0];
    this.stage = all(viewport, ".stage")[0];
    delete this.graph.dataset.ownSize;
    this.graph.toggleAttribute("data-own-opening", this.hasManySteps());
    requestAnimationFrame(() => setTimeout(() => delete this.graph.dataset.ownOpening));
    // The next frame, since a change of size from within the observer counts as a loop.
    new ResizeObserver(() => requestAnimationFrame(() => this.refit())).observe(this.graph);
    viewport.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    viewport.addEventListener("pointerdown", (event) => this.drag(event));
    viewport.addEventListener("touchstart", (event) => this.pinch(event), { passive: true });
  }

  hasManySteps() {
    return this.stage.querySelectorAll(".step").length > MOST_STEPS_READ;
  }

  /** Returns whether another step is selected. Among tiles, that one is then brought near enough to be read. */
  noteSelection() {
    const [was, selected] = [this.selected, this.stage.querySelector("[aria-current]")];
    this.selected = selected;
    if (selected && selected !== was && this.zoom < FAR_ZOOM) this.chooser = "camera";
    return selected !== was;
  }

  refit() {
    const { offsetWidth: width, offsetHeight: height } = this.stage;
    if (!width) return;
    const across = this.graph.clientWidth - 2 * SIDE_PADDING;
    /** @param {number} room */
    const fitIn = (room) => Math.min(1, across / width, (room - 2 * END_PADDING) / height);
    const share = innerHeight * MOST_OF_WINDOW;
    const room = fitIn(share) >= SMALLEST_READ || this.selected ? share : Math.max(share, innerHeight - PAGE_HEAD);
    const fit = fitIn(room);
    const isOverview = !this.selected && fit >= SMALLEST_TILE && this.hasManySteps();
    const opening = fit >= SMALLEST_READ || isOverview ? fit : READING_ZOOM;
    const zoom = Math.max(LEAST_ZOOM, { camera: opening, fit, person: this.zoom }[this.chooser]);
    this.viewport.style.height = `${Math.ceil(Math.max(LEAST_HEIGHT, Math.min(room, height * Math.max(opening, zoom) + 2 * END_PADDING)))}px`;
    // After a change of scale the view is nowhere that the person chose.
    if (zoom !== this.zoom) [this.front, this.left] = ["", ""];
    this.show(zoom);
    this.follow();
  }

  /** Keeps the step where the work is in view, and always a step that was just selected. */
  follow() {
    const { viewport } = this;
    const front = this.stage.querySelector("[data-front]");
    const [name, place] = [`${front?.id} ${front?.getAttribute("data-relation")}`, () => `${viewport.scrollLeft} ${viewport.scrollTop}`];
    if (!front || name === this.front || !viewport.clientWidth) return;
    this.front = name;
    const [step, view] = [front.getBoundingClientRect(), viewport.getBoundingClientRect()];
    const isInView = step.left >= view.left && step.right <= view.right && step.top >= view.top && step.bottom <= view.bottom;
    this.left ||= isInView ? place() : "";
    if (isInView || (this.left && place() !== this.left && !front.querySelector("[aria-current]"))) return;
    const [[x, y], [viewX, viewY]] = [middle(front), middle(viewport)];
    viewport.scrollBy(x - viewX, y - viewY);
    this.left = place();
  }

  /** @param {string} way "in", "out" or "fit" */
  press(way) {
    if (way === "fit") {
      this.chooser = "fit";
      return this.refit();
    }
    const selected = this.stage.querySelector("[aria-current]");
    this.zoomBy(way === "in" ? ZOOM_STEP : 1 / ZOOM_STEP, ...middle(selected ?? this.viewport));
    selected?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /**
   * Zooms, and keeps what is at the point `x`, `y` of the window there.
   * @param {number} factor
   * @param {number} x
   * @param {number} y
   */
  zoomBy(factor, x, y) {
    const [before, was] = [this.stage.getBoundingClientRect(), this.zoom];
    this.chooser = "person";
    this.show(Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, was * factor)));
    const [after, grown] = [this.stage.getBoundingClientRect(), this.zoom / was];
    this.viewport.scrollBy(after.x + (x - before.x) * grown - x, after.y + (y - before.y) * grown - y);
  }

  /** @param {number} zoom */
  show(zoom) {
    this.zoom = zoom;
    this.sheet.style.width = `${Math.floor(this.stage.offsetWidth * zoom)}px`;
    this.sheet.style.height = `${Math.floor(this.stage.offsetHeight * zoom)}px`;
    this.stage.style.scale = String(zoom);
    this.stage.dataset.ownDistance = zoom < FAR_ZOOM ? "far" : zoom < MID_ZOOM ? "mid" : "near";
  }

  /**
   * A pinch on a trackpad arrives as a wheel with Ctrl held.
   * @param {WheelEvent} event
   */
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event.clientX, event.clientY);
  }

  /** @param {PointerEvent} down */
  drag(down) {
    if (down.pointerType !== "mouse" || down.button !== 0) return;
    const { scrollLeft, scrollTop } = this.viewport;
    const done = new AbortController();
    /** @param {PointerEvent} event */
    const move = (event) => {
      const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
      // Once captured, the click that ends the drag goes to the viewport and not to a step.
      if (Math.hypot(dx, dy) > DRAG_PX) this.viewport.setPointerCapture(event.pointerId);
      if (this.viewport.hasPointerCapture(event.pointerId)) this.viewport.scrollTo(scrollLeft - dx, scrollTop - dy);
    };
    this.viewport.addEventListener("pointermove", move, { signal: done.signal });
    this.viewport.addEventListener("dragstart", (event) => event.preventDefault(), { signal: done.signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => done.abort(), { signal: done.signal });
  }

  /** @param {TouchEvent} start */
  pinch(start) {
    if (start.touches.length !== 2) return;
    /** @param {TouchEvent} event */
    const spread = ({ touches: [a, b] }) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    const zoomPerPixel = this.zoom / spread(start);
    const done = new AbortController();
    /** @param {TouchEvent} event */
    const move = (event) => {
      const [a, b] = event.touches;
      this.zoomBy((spread(event) * zoomPerPixel) / this.zoom, (a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2);
    };
    this.viewport.addEventListener("touchmove", move, { signal: done.signal, passive: true });
    for (const end of ["touchend", "touchcancel"]) addEventListener(end, () => done.abort(), { signal: done.signal });
  }
}

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  const way = target.closest("[data-zoom]")?.getAttribute("data-zoom");
  if (way) cameraAround(target)?.press(way);
});

document.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [way, direction, step] = [ZOOM_KEYS[event.key], ARROWS[event.key], target.closest(".step > a[href]")];
  if (way) cameraAround(target)?.press(way);
  if (!direction || !step) return;
  event.preventDefault();
  const next = nearest(step, direction);
  if (!next) return;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest", inline: "nearest" });
  go(next.getAttribute("href") ?? "?", { replace: true });
});

/**
 * The closest step that way, where straying sideways counts double.
 * @param {Element} step
 * @param {[number, number]} direction
 */
function nearest(step, [dx, dy]) {
  const [x, y] = middle(step);
  let [best, least] = [/** @type {HTMLElement | undefined} */ (undefined), Infinity];
  for (const other of all(step.closest(".steps") ?? step, ".step > a")) {
    const [otherX, otherY] = middle(other);
    const ahead = (otherX - x) * dx + (otherY - y) * dy;
    const distance = ahead + 2 * Math.abs((otherX - x) * dy + (otherY - y) * dx);
    if (ahead > 1 && distance < least - 0.5) [best, least] = [other, distance];
  }
  return best;
}

/** @param {Element} element */
function cameraAround(element) {
  const viewport = element.closest(".graph")?.querySelector(".viewport");
  return viewport ? cameras.get(viewport) : undefined;
}

/**
 * Copies the two numbers of `data-NAME` to two CSS properties, and returns whether they changed.
 * @param {HTMLElement} element
 * @param {string} name
 * @param {string[]} properties
 */
function setPair(element, name, ...properties) {
  const pair = element.getAttribute(`data-${name}`) ?? "";
  if (element.getAttribute(`data-own-${name}`) === pair) return false;
  element.setAttribute(`data-own-${name}`, pair);
  pair.split(" ").forEach((value, index) => element.style.setProperty(properties[index], `${value}px`));
  return true;
}

/**
 * @param {Element} element
 * @returns {[number, number]}
 */
function middle(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
function all(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}
