// Draws robots on a floor, for the console and the report. floor_svg.py makes what it is given.

const STEPS = [[0, -1], [1, 0], [0, 1], [-1, 0]];
const WAIT = 4, VETOED = 1, HELD = 2;
const TRAIL_TICKS = 8;
const ROBOT_PIXELS = 31; // On a large map a robot outgrows its cell, so that it can be read.
const RULER_PIXELS = 28;
const MOST_CELL_PIXELS = 130;
const CELL_SIZES = { medium: 44, small: 30, narrow: 20, tiny: 16 }; // Below each, the style sheet leaves more out.

function shape(parent, tag, attributes = {}) {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  // At these tiny font sizes, browsers misplace a central baseline.
  return set(node, tag === "text" ? { dy: ".36em", ...attributes } : attributes);
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

export class Floor {
  constructor(box) {
    this.box = box;
    // The map, the trails and each robot are separate pictures, so that a move repaints little.
    this.still = shape(box, "svg", { "aria-hidden": true });
    this.moving = shape(box, "svg", { "aria-hidden": true, class: "moving" });
    [this.ground, this.overlay, this.goals, this.notes] = [0, 1, 2, 3].map(() => shape(this.still, "g"));
    this.names = shape(this.still, "g", { class: "station-names" });
    this.trails = shape(this.moving, "g");
    this.visitors = shape(this.moving, "g");
    this.cursor = shape(this.moving, "path", { class: "cursor" });
    this.robots = set(box.appendChild(document.createElement("div")), { class: "robots", "aria-hidden": true });
    new ResizeObserver(() => this.background && this.fit()).observe(box);
  }

  build(background) {
    const isResized = background.width !== this.background?.width || background.height !== this.background?.height;
    this.background = background;
    this.ground.innerHTML = background.ground;
    this.names.innerHTML = background.names;
    for (const layer of [this.goals, this.trails, this.robots]) layer.replaceChildren();
    this.sprites = background.robots.map(([name, colour], index) => this.addSprite(name, colour, index));
    this.box.parentNode.style.setProperty("--aspect", (background.width + 1) / (background.height + 1));
    isResized ? this.zoomTo(1) : this.fit();
  }

  addSprite(name, colour, index) {
    const goal = shape(this.goals, "g", { class: "goal", color: colour });
    const plate = shape(goal, "g", { class: "sized" });
    shape(plate, "rect", { x: -0.4, y: -0.4, width: 0.8, height: 0.8, rx: 0.12 });
    const goalName = shape(plate, "text");
    const robot = set(this.robots.appendChild(document.createElement("div")), { "data-robot": index });
    const body = shape(robot, "svg", { viewBox: "-.7 -.7 1.4 1.4", color: colour });
    shape(body, "circle", { class: "halo", r: 0.43 });
    const nose = shape(body, "path", { class: "nose", d: "M-.19-.26L0-.49.19-.26z" });
    shape(body, "circle", { class: "body", r: 0.32 });
    shape(body, "text", { class: name.length > 1 ? "name long" : "name" }).textContent = name;
    const veto = shape(body, "g", { class: "veto" });
    shape(veto, "circle", { cy: -0.5, r: 0.17 });
    shape(veto, "path", { d: "M-.07-.57l.14.14m0-.14l-.14.14" });
    const pause = shape(body, "g", { class: "pause" });
    shape(pause, "circle", { cx: 0.3, cy: -0.3, r: 0.17 });
    shape(pause, "path", { d: "M.25-.38v.16m.1 0v-.16" });
    const tag = shape(body, "g", { class: "tag" });
    shape(tag, "rect", { x: -0.48, y: 0.24, width: 0.96, height: 0.32, rx: 0.06 });
    const tagText = shape(tag, "text", { y: 0.4 });
    const trail = shape(this.trails, "polyline", { class: "trail", color: colour });
    const granted = shape(this.trails, "path", { class: "granted", color: colour });
    return { name, goal, goalName, robot, nose, veto, tagText, trail, granted };
  }

  addVisitor() {
    const visitor = shape(this.visitors, "g"), figure = shape(visitor, "g", { class: "sized" });
    shape(figure, "path", { d: "M0-.44L.44 0 0 .44-.44 0z" });
    shape(figure, "path", { class: "person", d: "M0-.22a.08 .08 0 1 0 .001 0zM-.14 .16a.14 .2 0 0 1 .28 0z" });
    return visitor;
  }

  centre(place) {
    return [(place % this.background.width) + 0.5, Math.floor(place / this.background.width) + 0.5];
  }

  show(frames, at, { chosen = -1, stale = [], retired = [], bodies, glides = false, trails = true } = {}) {
    bodies ??= frames.bodies?.[at];
    this.places = frames.places[at].map((place, index) => (bodies ? this.placeOf(bodies[index]) : place));
    this.showVisitors(frames.visitors?.[at] ?? [], glides);
    this.sprites.forEach((sprite, index) => {
      const place = this.places[index], goal = frames.goals[at][index];
      const action = frames.actions[at][index], mark = frames.marks[at][index];
      const body = place >= 0 && bodies?.[index], centre = body ? [body[0] + 0.5, body[1] + 0.5] : this.centre(place);
      const tag = stale.includes(index) ? "STALE" : retired.includes(index) ? "RETIRED" : "";
      const emphasis = index === chosen ? "chosen" : "";
      const isShared = frames.goals[at].some((other, whose) => other === goal && whose !== index);
      set(sprite.goal, { class: `goal ${emphasis} ${goal < 0 ? "away" : isShared ? "shared" : ""}` });
      if (goal >= 0) {
        set(sprite.goal, { transform: `translate(${this.centre(goal)})` });
        const name = isShared ? "G" : sprite.name.toLowerCase();
        if (sprite.goalName.textContent !== name) sprite.goalName.textContent = name;
      }
      const states = [
        emphasis,
        place < 0 && "away",
        mark === VETOED && "vetoed",
        mark === HELD && !body && "held",
        action === WAIT && !(body && body[3].length) && "waiting",
        tag.toLowerCase(),
        glides && this.isNear(place, sprite.place) && "gliding",
      ];
      set(sprite.robot, { class: ["robot", ...states.filter(Boolean)].join(" ") });
      if (sprite.tagText.textContent !== tag) sprite.tagText.textContent = tag;
      if (place >= 0 && String(centre) !== sprite.centre) {
        const [x, y] = centre;
        sprite.centre = String(centre);
        sprite.robot.style.transform = `translate(calc(${x} * var(--cell)), calc(${y} * var(--cell)))`;
        sprite.robot.dataset.at = body ? body.slice(0, 2) : [x - 0.5, y - 0.5];
      }
      sprite.place = place;
      const heading = body ? body[2] : this.heading(frames, at, index) ?? (at ? sprite.heading : undefined);
      sprite.heading = heading;
      set(sprite.nose, { transform: heading === undefined ? "scale(0)" : `rotate(${90 * heading})` });
      set(sprite.veto, { transform: `rotate(${90 * (STEPS[action] ? action : heading ?? 0)})` });
      set(sprite.trail, { points: trails && !body ? this.trail(frames, at, index).join(" ") : "", class: `trail ${emphasis}` });
      set(sprite.granted, { d: (body ? body[3] : []).map((cell) => `M${this.centre(cell)}m-.44-.44h.88v.88h-.88z`).join("") });
    });
  }

  showVisitors(places, glides) {
    while (this.visitors.children.length > places.length) this.visitors.lastChild.remove();
    places.forEach((place, index) => {
      const visitor = this.visitors.children[index] ?? this.addVisitor(), [x, y] = this.centre(place);
      const isGliding = glides && this.isNear(place, visitor.place);
      set(visitor, { class: `visitor ${place < 0 ? "away" : isGliding ? "gliding" : ""}`, "data-at": [x - 0.5, y - 0.5] });
      visitor.style.transform = `translate(${x}px, ${y}px)`;
      visitor.place = place;
    });
  }

  // A body is [x, y, heading, granted places]. One in a bay beyond the map has no place.
  placeOf(body) {
    const [x, y] = (body ?? [-1, -1]).slice(0, 2).map(Math.round), { width, height } = this.background;
    return x < 0 || y < 0 || x >= width || y >= height ? -1 : y * width + x;
  }

  heading(frames, at, index) {
    for (let tick = at; tick > 0; tick--) {
      const action = frames.actions[tick][index];
      if (STEPS[action]) return action;
    }
  }

  trail(frames, at, index) {
    const points = [];
    for (let tick = at, last = frames.places[at][index]; tick >= Math.max(0, at - TRAIL_TICKS); tick--) {
      if (!this.isNear(last, frames.places[tick][index])) break;
      last = frames.places[tick][index];
      points.push(this.centre(last));
    }
    return points;
  }

  isNear(place, other) {
    const [[x, y], [otherX, otherY]] = [this.centre(place), this.centre(other)];
    return place >= 0 && other >= 0 && Math.abs(x - otherX) + Math.abs(y - otherY) <= 1;
  }

  zoomTo(zoom, around) {
    const { width, height } = this.background, before = this.zoom;
    this.zoom = Math.min(Math.max(1, zoom), Math.max(1, Math.max(width, height) / 6));
    this.middle = around
      ? around.map((at, axis) => at + ((this.middle[axis] - at) * before) / this.zoom)
      : this.zoom > 1 ? this.middle : [width / 2, height / 2];
    this.fit();
  }

  // Fit the view to the box, the zoom and the middle.
  fit() {
    const { width, height } = this.background, pixels = [this.box.clientWidth, this.box.clientHeight];
    if (!pixels[0] || !pixels[1]) return;
    const unzoomed = Math.min((pixels[0] - 2 * RULER_PIXELS) / width, (pixels[1] - 2 * RULER_PIXELS) / height, MOST_CELL_PIXELS);
    this.cellPixels = unzoomed * this.zoom;
    this.span = pixels.map((side) => side / this.cellPixels);
    const margin = RULER_PIXELS / this.cellPixels;
    this.middle = [width, height].map((side, axis) => {
      const slack = Math.max(0, side / 2 + margin - this.span[axis] / 2);
      return Math.min(Math.max(this.middle[axis], side / 2 - slack), side / 2 + slack);
    });
    const viewBox = [...this.middle.map((at, axis) => at - this.span[axis] / 2), ...this.span].join(" ");
    for (const picture of [this.still, this.moving]) set(picture, { viewBox });
    // Relative to the box, as the viewBox is: printing resizes the box and runs no script.
    this.box.style.setProperty("--cell", `min(100cqw / ${this.span[0]}, 100cqh / ${this.span[1]})`);
    this.robots.style.translate = `calc(50cqw - ${this.middle[0]} * var(--cell)) calc(50cqh - ${this.middle[1]} * var(--cell))`;
    this.box.style.setProperty("--pixel", 1 / this.cellPixels);
    this.box.style.setProperty("--size", Math.max(1, ROBOT_PIXELS / this.cellPixels));
    for (const [size, pixels] of Object.entries(CELL_SIZES)) this.box.classList.toggle(size, this.cellPixels < pixels);
    this.box.classList.toggle("zoomed", this.zoom > 1);
  }

  reveal(place) {
    const centre = this.centre(place);
    if (place >= 0 && this.span && centre.some((at, axis) => Math.abs(at - this.middle[axis]) > 0.45 * this.span[axis])) {
      this.middle = centre;
      this.fit();
    }
  }

  pointAt(event) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.moving.getScreenCTM().inverse());
    return [point.x, point.y];
  }
}
